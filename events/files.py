"""Named files in a folder or an S3-compatible bucket. A write is whole and durable on return."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from events import disk
from events.errors import Unavailable


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, name: str) -> bytes | None:
        with _reporting(OSError):
            try:
                return (self._root / name).read_bytes()
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes) -> None:
        with _reporting(OSError), disk.replacing(self._root / name) as file:
            file.write(content)

    def names(self) -> Iterator[str]:
        # Not `glob`, which passes silently over a folder that it cannot read.
        with _reporting(OSError):
            for folder in self._root.iterdir() if self._root.exists() else ():
                if folder.is_dir() and folder.name != "lost+found":
                    yield from (f"{folder.name}/{path.name}" for path in folder.iterdir())


class Bucket:
    """Uses boto3, since fsspec's S3 client needs an asyncio loop that gevent cannot host."""

    def __init__(self, location: str) -> None:
        try:
            import boto3
            from botocore import config, exceptions
        except ImportError:
            raise ValueError("an s3:// archive needs the `s3` extra: pip install '.[s3]'") from None
        self._bucket, _, prefix = location.partition("/")
        self._prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        self._errors = (exceptions.BotoCoreError, exceptions.ClientError)
        quick = config.Config(connect_timeout=2, read_timeout=10, retries={"max_attempts": 1})
        self._client = boto3.client("s3", config=quick)

    def read(self, name: str) -> bytes | None:
        with _reporting(*self._errors):
            try:
                found = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)
            except self._client.exceptions.NoSuchKey:
                return None
            return bytes(found["Body"].read())

    def write(self, name: str, content: bytes) -> None:
        with _reporting(*self._errors):
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content)

    def names(self) -> Iterator[str]:
        with _reporting(*self._errors):
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix):
                for item in page.get("Contents", ()):
                    yield item["Key"].removeprefix(self._prefix)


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
        raise Unavailable("The archive is not available.", "archive_unavailable") from error
