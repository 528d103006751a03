"""A game's record, ready to be shown at any version. Nothing in it is trusted, or verified."""

from collections.abc import Iterator
from contextlib import contextmanager

from more_itertools import flatten
from msgspec import ValidationError, convert, json

from events.errors import Damaged
from events.schema.cards import DECK
from events.schema.event_types import WarDeclared
from events.schema.recorded import RecordedEvent
from projections.game import moments, replay
from projections.game.views import game_view
from service.audit.record import Record, parse_events
from service.cli.client.table.round_view import RoundView
from service.cli.terminal import BadInput

_CARDS = frozenset(DECK)


class Playback:
    def __init__(self, record: Record, source: str) -> None:
        self._source = source
        try:
            self._events, self._people = parse_events(record.events)
            for version, event in enumerate(self._events, 1):
                _check_place(event, version)
                check_cards(event)
        except ValueError as error:
            raise self._unfit(str(error)) from None
        self._secrets = self._events[0].hidden is not None
        self._shown: RoundView | None = None
        self.last = len(self._events)
        rounds = [getattr(event.data, "round", None) for event in self._events]
        changes = [
            version
            for version in range(1, self.last)
            if rounds[version] is not None and rounds[version] != (rounds[version - 1] or 0)
        ]
        self.round_ends = [*changes, self.last]
        self.wars = [e.version for e in self._events if isinstance(e.data, WarDeclared)]

    def after_round(self, number: int) -> int:
        return moments.version_after_round(self._event, self.last, number)

    def at_time(self, time: int) -> int:
        return moments.version_at_time(self._event, self.last, time)

    def round_view(self, version: int) -> RoundView:
        """Returns the view at a version. The next call may change the same object."""
        with self._fitting(version):
            if self._shown is None or not 0 <= version - self._shown.game.version < 1000:
                start = max((end for end in self.round_ends if end < version), default=0)
                before = replay.fold(self._events[:start]) if start else None
                self._shown = RoundView(before, self._events[start], self._people, self._secrets)
            for event in self._events[self._shown.game.version : version]:
                self._shown.advance(event)
        return self._shown

    def view(self, version: int) -> bytes:
        """The game as the API shows it, in JSON."""
        with self._fitting(version):
            return json.encode(
                game_view(self.round_view(version).game, self._people, self._secrets)
            )

    def _event(self, version: int) -> RecordedEvent:
        return self._events[version - 1]

    @contextmanager
    def _fitting(self, version: int) -> Iterator[None]:
        try:
            yield
        except Damaged as damage:
            raise self._unfit(f"at version {damage.version}, {damage.cause}") from None
        except (LookupError, OverflowError, TypeError, ValueError):
            raise self._unfit(f"the events up to version {version} are not a game of War") from None

    def _unfit(self, cause: str) -> BadInput:
        return BadInput(f"{self._source} cannot be replayed: {cause}. `war verify` says more.")


def _check_place(event: RecordedEvent, version: int) -> None:
    in_order = type(event.version) is int and event.version == version
    if not in_order or (event.data.type == "game_created") != (version == 1):
        raise ValueError(f"event {version} is missing or out of order")


def check_cards(event: RecordedEvent) -> None:
    """Raises ValueError if the event has a card that is not in the deck, or an absurd count."""
    data, version = event.data, event.version
    hands = [*(getattr(data, "hands", None) or [])]
    try:
        hidden = convert(event.hidden or {}, dict)
        hands += convert(hidden.get("hands", []), list[list[str]])
        hands += convert([hidden.get("aside", []), hidden.get("cards", [])], list[list[str]])
    except ValidationError:
        raise ValueError(f"the hidden cards of event {version} cannot be read") from None
    if not _CARDS.issuperset([getattr(data, "card", DECK[0]), *flatten(hands)]):
        raise ValueError(f"event {version} holds a card that is not in the deck")
    counts = [getattr(data, "count", 0), getattr(data, "aside_count", 0)]
    if max(counts + getattr(data, "counts", [])) > len(DECK):
        raise ValueError(f"event {version} counts more cards than a deck has")
