"""Named files in a folder or an S3-compatible bucket. A write is whole and durable on return."""

import socket
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import md5
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

from events import disk
from events.errors import Unavailable

Change: TypeAlias = Callable[[bytes | None], bytes | None]
"""From a file's content, or None if there is no file, to its new content, or None to leave it."""

_RACES_LOST_AT_MOST = 20
_RACE_LOST = ("PreconditionFailed", "ConditionalRequestConflict")


class _Unchanged(Exception):
    pass


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.place = f"{socket.gethostname()}:{root.resolve()}"
        """Where the files are, in a form that is the same from any working folder."""

    def read(self, name: str) -> bytes | None:
        with _reporting(OSError):
            try:
                return (self._root / name).read_bytes()
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes) -> None:
        with _reporting(OSError), disk.replacing(self._root / name) as file:
            file.write(content)

    def update(self, name: str, change: Change) -> None:
        """Changes a file under a lock on it. Raises if the archive's folder has gone."""
        with _reporting(OSError):
            self._root.stat()
            with suppress(_Unchanged), disk.replacing(self._root / name) as file:
                content = change(self.read(name))
                if content is None:
                    raise _Unchanged
                file.write(content)

    def names(self) -> Iterator[str]:
        # Not `glob`, which passes silently over a folder that it cannot read.
        with _reporting(OSError):
            for folder in self._root.iterdir() if self._root.exists() else ():
                if folder.is_dir() and folder.name != "lost+found":
                    yield from (f"{folder.name}/{path.name}" for path in folder.iterdir())


class Bucket:
    """Files in an S3 bucket. It uses boto3, since gevent cannot host fsspec's asyncio client."""

    def __init__(self, location: str) -> None:
        try:
            import boto3
            from botocore import config, exceptions
        except ImportError:
            raise ValueError("an s3:// archive needs the `s3` extra: pip install '.[s3]'") from None
        self._bucket, _, prefix = location.partition("/")
        self._prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        self.place = f"s3://{self._bucket}/{self._prefix}"
        self._errors = (exceptions.BotoCoreError, exceptions.ClientError)
        options = config.Config(
            connect_timeout=2,
            read_timeout=10,
            retries={"max_attempts": 1},
            # Some compatible stores reject the `aws-chunked` checksums that boto3 would send.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        self._client = boto3.client("s3", config=options)

    def read(self, name: str) -> bytes | None:
        with _reporting(*self._errors):
            return self._get(name)[0]

    def write(self, name: str, content: bytes) -> None:
        with _reporting(*self._errors):
            self._put(name, content)

    def update(self, name: str, change: Change) -> None:
        """Changes a file by a conditional write, and starts over if another writer came first."""
        with _reporting(*self._errors):
            for tries_left in reversed(range(_RACES_LOST_AT_MOST)):
                old, condition = self._get(name)
                if (content := change(old)) is None:
                    return
                try:
                    self._put(name, content, **condition)
                except self._client.exceptions.ClientError as error:
                    code = error.response.get("Error", {}).get("Code")
                    if code in _RACE_LOST and tries_left:
                        continue
                    if code != "NotImplemented":
                        raise
                    self._put(name, content)
                return

    def names(self) -> Iterator[str]:
        """Lists one level of folders only, so that another store below this prefix is left out."""
        with _reporting(*self._errors):
            for folder in self._list(self._prefix, "CommonPrefixes"):
                for item in self._list(folder["Prefix"], "Contents"):
                    yield item["Key"].removeprefix(self._prefix)

    def _get(self, name: str) -> tuple[bytes | None, dict[str, str]]:
        """The content, and the condition under which a write replaces just that."""
        try:
            found = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)
        except self._client.exceptions.NoSuchKey:
            return None, {"IfNoneMatch": "*"}
        return bytes(found["Body"].read()), {"IfMatch": found["ETag"]}

    def _put(self, name: str, content: bytes, **condition: str) -> None:
        """Sends a checksum, so that a damaged upload is refused. Object Lock demands one."""
        checksum = b64encode(md5(content, usedforsecurity=False).digest()).decode()
        key = self._prefix + name
        self._client.put_object(
            Bucket=self._bucket, Key=key, Body=content, ContentMD5=checksum, **condition
        )

    def _list(self, prefix: str, part: str) -> Iterator[dict[str, Any]]:
        pages = self._client.get_paginator("list_objects_v2")
        for page in pages.paginate(Bucket=self._bucket, Prefix=prefix, Delimiter="/"):
            yield from page.get(part, ())


def at(location: str) -> Folder | Bucket:
    scheme, separator, rest = location.partition("://")
    if not separator:
        return Folder(Path(location).expanduser())
    if scheme == "file":
        return Folder(Path(unquote(rest)))
    if scheme == "s3":
        return Bucket(rest)
    raise ValueError("an archive is a folder, or s3://bucket/prefix")


@contextmanager
def _reporting(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Unavailable(
            "The archive is not available.", "archive_unavailable", "archive"
        ) from error
