"""A game's record: one JSON document that holds all that a verifier needs."""

from collections.abc import Iterator
from typing import Any

import msgspec
from more_itertools import chunked
from msgspec import Struct

from events.schema import timestamps
from events.schema.event_types import EVENT_TYPES, Event, RecordedEvent
from events.schema.people import People, Personal
from events.store.redis_store import History
from events.store.streams import PAGE
from projections.game.views import View, event_view
from service.audit.receipts import Receipt, Signer

FORMAT = 1
"""Of the file. The format of the game in it is in its first event."""
MAX_BYTES = 64 * 1024 * 1024


class Record(Struct):
    format: int
    events: list[View]
    receipt: Receipt

    @classmethod
    def parse(cls, document: Any) -> "Record":
        """Only the outline is checked here. What the events say is for the audit to judge."""
        if (
            isinstance(document, dict)
            and type(stated := document.get("format")) is int
            and stated != FORMAT
        ):
            raise ValueError(f"its format is {stated}, so a newer `war` is needed to read it")
        if isinstance(document, dict) and {"code", "detail"} <= document.keys():
            raise ValueError(f"it holds the service's refusal ({document['code']}), not a record")
        try:
            record = msgspec.convert(document, cls)
        except msgspec.ValidationError as error:
            raise ValueError(f"it is not a game's record ({error})") from None
        if not record.events:
            raise ValueError("it has no events")
        if not record.receipt.game.isascii():
            raise ValueError("its receipt names no game")
        return record


def write(history: History, secrets: bool, signer: Signer) -> Iterator[bytes]:
    yield b'{"format":%d,"events":[' % FORMAT
    views = (event_view(event, history.people, secrets) for event in history.events())
    separator = b"\n"
    for lines in chunked(map(msgspec.json.encode, views), PAGE):
        yield separator + b",\n".join(lines)
        separator = b",\n"
    receipt = signer.sign(history.game, history.version, history.head.hash)
    yield b'\n],"receipt":%b}\n' % msgspec.json.encode(receipt)


def parse_event_data(view: View) -> Event:
    try:
        data: Any = EVENT_TYPES[view["type"]]
        values = [view["data"][field] for field in data.__struct_fields__]
        parsed: Event = msgspec.convert([data.__struct_config__.tag, *values], data)
    except (LookupError, TypeError, msgspec.ValidationError) as error:
        raise ValueError("not an event of a known type, with its fields") from error
    return parsed


def parse_events(views: list[View]) -> tuple[list[RecordedEvent], People]:
    """Events as they are shown, made ready to fold."""
    events, people = [], People()
    for number, view in enumerate(views, 1):
        try:
            data, time = parse_event_data(view), timestamps.from_text(view["time"])
            events.append(
                RecordedEvent(
                    view["game"], view["version"], time, data, view.get("hidden"), view["hash"]
                )
            )
            if "personal" in view:
                people.names[view["data"]["seat"]] = msgspec.convert(view["personal"], Personal)
        except (AttributeError, LookupError, ValueError, msgspec.ValidationError):
            raise ValueError(f"event {number} cannot be read") from None
    return events, people
