"""The hash chain, which ties each event to all the events before it."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import asdict

from events.schema import timestamps
from events.schema.digests import canonical
from events.schema.event_types import Hidden
from events.schema.formats import StoredEvent
from events.schema.recorded import RecordedEvent


def link(previous_hash: str, body: bytes) -> str:
    """An event's hash, from its canonical `{game, version, type, time, data}`."""
    return sha256(previous_hash.encode() + body).hexdigest()


def seal(
    game: str,
    version: int,
    previous_hash: str,
    time: int,
    new: Iterable[tuple[StoredEvent, Hidden]],
) -> tuple[list[RecordedEvent], list[bytes]]:
    """Gives new events their versions and hashes. Returns them, and each one's public JSON."""
    events, texts = [], []
    when = timestamps.to_text(time)
    for data, hidden in new:
        version += 1
        body = canonical(
            {
                "data": asdict(data),
                "game": game,
                "time": when,
                "type": data.type,
                "version": version,
            }
        )
        previous_hash = link(previous_hash, body)
        events.append(RecordedEvent(game, version, time, data, hidden, previous_hash))
        texts.append(b'%b,"hash":"%b"}' % (body[:-1], previous_hash.encode()))
    return events, texts
