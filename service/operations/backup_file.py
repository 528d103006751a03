"""A backup on disk: gzip around a run of MessagePack frames, each led by its length."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias, cast

import msgspec
from isal import igzip, isal_zlib
from msgspec import Struct, msgpack

from events.errors import Refused
from events.redis.keys import FeedName
from events.schema.formats import STORE_FORMAT
from service.operations.user_files import Piped, writing

_InflateError = cast(type[Exception], isal_zlib.error)

MAGIC = b"war-backup-"
"""Followed by the store's format, and a line break."""

_LARGEST_FRAME = 8 * 1024 * 1024
"""Several times the longest game's file. Decoded, a frame can take 30 times its size."""


class _Frame(Struct, array_like=True, tag=True):
    pass


class Secret(_Frame):
    secret: str


class Hash(_Frame):
    key: str
    fields: list[bytes]


class Expiring(_Frame):
    key: str
    value: bytes
    expires_at: int


class Entries(_Frame):
    key: str
    entries: list[tuple[bytes, list[bytes]]]


class FeedEnd(_Frame):
    partition: FeedName
    start: str
    """All up to here had been trimmed."""
    end: str
    groups: dict[str, str]


class Archived(_Frame):
    game: str
    content: bytes


class End(_Frame):
    games: int


Frame: TypeAlias = Secret | Hash | Expiring | Entries | FeedEnd | Archived | End


def write(path: Path, format: int, frames: Iterable[Frame]) -> None:
    with writing(path) as file, gzip.GzipFile("", "wb", 3, file) as packed:
        packed.write(b"%b%d\n" % (MAGIC, format))
        for frame in map(msgpack.encode, frames):
            packed.write(len(frame).to_bytes(4) + frame)


def read(path: Path | Piped) -> Iterator[Frame]:
    """Yields the frames.

    The checksum comes last, so only reading them all proves the file whole.
    """
    decode, frame = msgpack.Decoder(Frame).decode, None
    source = path.from_start() if isinstance(path, Piped) else path
    try:
        with igzip.open(source) as file:  # type: ignore[no-untyped-call]
            magic = file.readline(len(MAGIC) + 10)
            if magic not in [b"%b%d\n" % (MAGIC, format) for format in range(1, STORE_FORMAT + 1)]:
                newer = magic.startswith(MAGIC)
                raise _bad(path, "a newer `war` wrote it" if newer else "it is not a backup")
            while prefix := file.read(4):
                length = int.from_bytes(prefix)
                if length > _LARGEST_FRAME:
                    raise _bad(
                        path, "it is damaged: a part of it unpacks to more than any backup's"
                    )
                frame = decode(file.read(length))
                yield frame
    except EOFError:
        raise _bad(path, "it is cut short") from None
    except (gzip.BadGzipFile, _InflateError, msgspec.DecodeError, ValueError):
        raise _bad(path, "it is damaged, or is not a backup") from None
    if not isinstance(frame, End):
        raise _bad(path, "it is cut short")


def _bad(path: Path | Piped, cause: str) -> Refused:
    return Refused("bad_backup", f"{path} cannot be restored: {cause}.")
