"""Fills an empty store from a backup."""

from collections.abc import Callable
from pathlib import Path

from events.errors import Refused
from events.redis import keys
from events.redis.node import RedisCommand
from events.store.cursor import BEGINNING, number
from events.store.metadata import STORE_FORMAT
from service.accounts import keyring
from service.operations import backup_file as frames
from service.operations.backup import HASHES
from service.operations.rebuild import rebuild
from service.wiring import Services


def inspect(path: Path) -> tuple[int, str]:
    """Reads the whole file, so that damage shows before anything is written.

    Returns the number of games, and the secret if the backup holds one.
    """
    games, secret = 0, ""
    for frame in frames.read(path):
        if isinstance(frame, frames.Secret):
            secret = frame.secret
        elif isinstance(frame, frames.End):
            games = frame.games
    return games, secret


def require_empty(services: Services) -> None:
    """A store that has only been started, or whose restore was cut off, counts as empty."""
    if services.meta.get("restoring"):
        return
    primary = (key for key in HASHES if key != keyring.KEYS)
    if any(services.log.games()) or any(services.redis.call("EXISTS", key) for key in primary):
        raise Refused(
            "store_not_empty",
            "This store or its archive is not empty. "
            "Restore into a new data folder or an empty Redis.",
        )


def restore(services: Services, path: Path, on_game: Callable[[], None] = lambda: None) -> None:
    """The services' secret becomes the current one. The backup's keys stay valid beside it."""
    require_empty(services)
    redis, meta = services.redis, services.meta
    meta.set("restoring", "1")
    for key in redis.scan("war:{*}:*"):
        if key != keys.META:
            redis.call("UNLINK", key)
    claimed = False
    for frame in frames.read(path):
        match frame:
            case frames.Hash() if frame.fields:
                redis.call("HSET", frame.key, *frame.fields)
            case frames.Expiring():
                redis.call("SET", frame.key, frame.value, "PXAT", frame.expires_at)
            case frames.Entries():
                adds: list[RedisCommand] = [
                    ("XADD", frame.key, id, *fields) for id, fields in frame.entries
                ]
                redis.send(frame.key, *adds)
            case frames.FeedEnd():
                _finish_feed(services, frame)
            case frames.Archived():
                if not claimed:
                    services.log.claim_archive()
                    claimed = True
                services.log.archive.put_bytes(frame.game, frame.content)
    meta.set("format", str(STORE_FORMAT))
    services.keyring.rotate(services.signer.public_key)
    rebuild(services, on_game)
    meta.unset("restoring")


def _finish_feed(services: Services, feed: frames.FeedEnd) -> None:
    """Cursors and groups go on as before, even if nothing was left in the feed."""
    key = keys.feed(feed.partition)
    if feed.end != BEGINNING:
        if not services.redis.call("XRANGE", key, feed.end, feed.end):
            services.redis.call("XADD", key, feed.end, "trimmed", "")
        services.redis.call("XTRIM", key, "MAXLEN", number(feed.end) - number(feed.start))
    for name, position in feed.groups.items():
        services.groups.enrol(feed.partition, name, position, move=True)
