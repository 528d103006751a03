"""Stores one decision: its events, and all that is derived from them."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from events.schema import chain
from events.schema.event_types import RecordedEvent
from events.schema.people import People
from events.store.streams import Batch, Expected, Stored, Streams
from projections.game.replay import Snapshot, to_snapshot
from service.accounts.idempotency import Request, RequestRecord
from service.games.actions import Plan
from service.games.loader import Loaded, Loader
from service.rules.clock import deadline


class Outcome(NamedTuple):
    """What a request did. A repeat has the same outcome."""

    events: list[RecordedEvent]
    game: Snapshot
    people: People
    record: RequestRecord


class Writer:
    def __init__(
        self,
        streams: Streams,
        loader: Loader,
        now: Callable[[], int],
        on_conflict: Callable[[], None],
    ) -> None:
        self._now = now
        self._streams = streams
        self._loader = loader
        self._on_conflict = on_conflict

    def append(
        self, loaded: Loaded | None, plan: Plan, now: int, request: Request, record: RequestRecord
    ) -> Outcome | Stored:
        """If the game is no longer as it was loaded, nothing is written and it is returned."""
        decision, newcomers, payer = plan
        version, head = (loaded.game.version, loaded.game.hash) if loaded else (0, "")
        people = loaded.people if loaded else People()
        events, texts = chain.seal(record.subject, version, head, now, decision.events)
        game = Snapshot.at(decision.state, events[-1])
        updated = replace(
            record,
            first=record.first or version + 1,
            last=game.version,
            rest=record.rest or decision.rest,
            done=not decision.rest,
        )

        recorded = record.to_bytes() if request.id and record.first else None
        batch = Batch(
            events,
            texts,
            to_snapshot(game),
            self.due(game),
            min(now, self._now()),
            newcomers,
            updated.to_bytes() if request.id else None,
            payer,
        )
        if conflict := self._streams.append(
            Expected(version, head, len(people), recorded), batch, request.id
        ):
            self._on_conflict()
            return conflict
        people = people | newcomers if newcomers else people
        self._loader.remember(Loaded(game, people))
        return Outcome(events, game, people, updated)

    def derive(self, game: Snapshot) -> None:
        """Write a game's snapshot and deadline again."""
        time = min(game.time, self._now())
        self._streams.derive(game.state.game, game.version, time, to_snapshot(game), self.due(game))

    def due(self, game: Snapshot) -> int | None:
        """When the clock must next act, by this node's time.

        A game's time never goes back. If that is in the future, its wait is counted from now.
        """
        due = deadline(game.state, game.time)
        return due and due - max(0, game.time - self._now())
