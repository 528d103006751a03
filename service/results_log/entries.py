"""What the log holds. An entry is canonical JSON, and is public for ever.

So it has no name or free text, and only digests of ids and leagues, which would let anyone look.
"""

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct, json

from events.schema import timestamps
from events.schema.digests import canonical, digest
from events.schema.journal import JournalEntry
from events.schema.tournament_events import Recorded
from projections.game.replay import Snapshot


def reference(id: str) -> str:
    """Returns what stands for a game or a tournament in the log."""
    return digest(f"log:{id}")


def league_reference(name: str) -> str:
    return digest(f"league:{name}")


class _Entry(Struct, frozen=True, gc=False, tag_field="type", forbid_unknown_fields=True):
    hash: str
    """The hash of the event or the journal entry that this entry stands for."""
    time: str

    def to_bytes(self) -> bytes:
        return canonical(self)


class Result(_Entry, frozen=True, tag="result"):
    game: str
    league: str | None
    winner: int | None
    drawn: list[int]
    players: list[str | None]
    wars_won: list[int]

    @property
    def key(self) -> str:
        """No two entries of a log have the same key."""
        return self.game


class Ruling(_Entry, frozen=True, tag="ruling"):
    game: str
    voided: bool

    @property
    def key(self) -> str:
        return self.hash


class Tournament(_Entry, frozen=True, tag="tournament"):
    tournament: str

    @property
    def key(self) -> str:
        return self.tournament


Entry: TypeAlias = Result | Ruling | Tournament

from_bytes: Callable[[bytes], Entry] = json.Decoder(Entry).decode


def result_of(game: Snapshot) -> Result | None:
    """Returns a game's entry, if it counts in the standings and has a registered player."""
    state = game.state
    players = [seat.joined.player if seat.joined else None for seat in state.seats]
    if not (state.result and state.counts and any(players)):
        return None
    league = state.setup.tags.get("league")
    return Result(
        game.hash,
        timestamps.to_text(game.time),
        reference(state.game),
        None if league is None else league_reference(league),
        state.result.winner,
        state.result.drawn,
        players,
        [seat.wars_won for seat in state.seats],
    )


def ruling_of(entry: JournalEntry) -> Ruling:
    return Ruling(entry.hash, entry.time, reference(entry.data["game"]), entry.data["voided"])


def end_of(last: Recorded) -> Tournament:
    return Tournament(last.hash, last.time, reference(last.tournament))
