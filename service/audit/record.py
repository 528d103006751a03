"""A game's or a tournament's record: one JSON document that holds all that a verifier needs."""

from collections.abc import Iterator
from typing import Any

import msgspec
from more_itertools import chunked
from msgspec import Struct

from events.games.history import History
from events.schema import timestamps, tournament_events
from events.schema.formats import FORMATS, StoredEvent, types_of
from events.schema.people import People, Personal
from events.schema.recorded import RecordedEvent
from events.store.event_store import PAGE
from projections.game.views import View, event_view
from service.audit.receipts import Receipt, Signer

MAX_BYTES = 64 * 1024 * 1024

_TYPES = {format: {kind.type: kind for kind in types_of(format)} for format in FORMATS}


class Record(Struct):
    format: int
    """The game's format, so that an older `war` asks to be upgraded and gives no verdict."""
    events: list[View]
    receipt: Receipt

    @property
    def is_tournament(self) -> bool:
        return self.format == tournament_events.RECORD_FORMAT and "tournament" in self.events[0]

    @classmethod
    def parse(cls, document: Any, or_tournament: bool = False) -> "Record":
        """Only the outline is checked here. What the events say is for the audit to judge."""
        fields = document if isinstance(document, dict) else {}
        match fields:
            case {"format": tournament_events.RECORD_FORMAT, "events": [{"tournament": _}, *_]}:
                if not or_tournament:
                    raise ValueError("it is a tournament's, and a game's is needed here")
            case {"format": stated} if type(stated) is int and stated not in FORMATS:
                raise ValueError(f"its format is {stated}, so a newer `war` is needed to read it")
        if {"code", "detail"} <= fields.keys():
            raise ValueError(f"it holds the service's refusal ({fields['code']}), not a record")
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
    yield b'{"format":%d,"events":[' % history.format
    views = (event_view(event, history.people, secrets) for event in history.events())
    separator = b"\n"
    for lines in chunked(map(msgspec.json.encode, views), PAGE):
        yield separator + b",\n".join(lines)
        separator = b",\n"
    receipt = signer.sign(history.game, history.version, history.head.hash)
    yield b'\n],"receipt":%b}\n' % msgspec.json.encode(receipt)


def parse_event_data(view: View, format: int) -> StoredEvent:
    """Raises ValueError unless the view's `type` and `data` are an event of this format."""
    try:
        data: Any = _TYPES[format][view["type"]]
        values = [view["data"][field] for field in data.__struct_fields__]
        parsed: StoredEvent = msgspec.convert([data.__struct_config__.tag, *values], data)
    except (LookupError, TypeError, msgspec.ValidationError) as error:
        raise ValueError("not an event of a known type, with its fields") from error
    return parsed


def format_of(first: View) -> int:
    """The format that a game's first event names, or 1 if it names none that is known."""
    stated = first["data"].get("format") if isinstance(first.get("data"), dict) else None
    return stated if type(stated) is int and stated in FORMATS else 1


def parse_events(
    views: list[View], format: int | None = None
) -> tuple[list[RecordedEvent], People]:
    """Events as they are shown, made ready to fold. With no `format`, they start the game."""
    events, people = [], People()
    format = format or format_of(views[0] if views else {})
    for number, view in enumerate(views, 1):
        try:
            data, time = parse_event_data(view, format), timestamps.from_text(view["time"])
            events.append(
                RecordedEvent(
                    view["game"], view["version"], time, data, view.get("hidden"), view["hash"]
                )
            )
            if "personal" in view:
                people.names[view["data"]["seat"]] = msgspec.convert(view["personal"], Personal)
        except (AttributeError, LookupError, TypeError, ValueError, msgspec.ValidationError):
            raise ValueError(f"event {number} cannot be read") from None
    return events, people
