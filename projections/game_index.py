"""Finding games by name, tag, player or time, at a cost that does not grow with their number.

The index is one sorted set that is ordered by text. A game has one member for each way that it
can be asked for: `<audience>|<status>|<term>|<created><id>`. So every query is a few ranges.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product, zip_longest
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.structs import asdict, replace

from events.schema import timestamps
from events.schema.digests import digest
from events.schema.event_types import (
    CardsDealt,
    Ending,
    GameCreated,
    GameEnded,
    Kind,
    PlayerJoined,
    Rules,
)
from events.schema.journal import JournalEntry
from events.schema.names import findable_words, is_found_by, name_key, words_of
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from events.turns import taking_turns
from projections import early_voids
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import STATUSES, ListedGameView, ResultView
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel

LISTED, UNLISTED = "+", "-"
POSITION = r"[0-9]{15}[0-9]{1,4}-[a-z2-7]{20}"

_STARTS = (1, 3)
"""The lengths at which the start of a word is indexed. A search checks the rest itself."""
_SEARCHED_AT_ONCE = 500
_MEMBER_BYTES = 170
"""What a member of the index takes in Redis, until it is packed."""

ListedSeat: TypeAlias = tuple[str | None, Kind | None, str | None]
"""A seat's name, kind and registered player."""


class _UnusualRules(Rules, frozen=True, omit_defaults=True):
    """How a row stores its rules. Written out whole, they would be a third of it."""


class Listing(Struct, array_like=True):
    """What is known of a game without reading it. No flip changes any of it."""

    id: str
    status: str
    listed: bool
    created_at: int
    ended_at: int | None
    rules: Rules
    turn_seconds: int | None
    seats: list[ListedSeat]
    result: tuple[Ending, int | None, list[int], int] | None
    # A row from before these were added reads as a game of format 1, until it is rebuilt.
    format: int = 1
    tags: dict[str, str] = {}
    reserved: list[str | None] = []
    preset: bool = False
    voided: bool = False

    @classmethod
    def of(cls, state: GameState, people: People) -> "Listing":
        setup, end = state.setup, state.result
        seats: list[ListedSeat] = [
            (people.name(n), seat.joined.kind, seat.joined.player) if seat.joined else (None,) * 3
            for n, seat in enumerate(state.seats)
        ]
        return cls(
            id=state.game,
            status=state.status,
            listed=setup.listed,
            created_at=state.created_at,
            ended_at=state.ended_at,
            rules=setup.rules,
            turn_seconds=setup.turn_seconds,
            seats=seats,
            result=(end.reason, end.winner, end.drawn, end.rounds) if end else None,
            format=setup.format,
            tags=setup.tags,
            reserved=setup.reserved,
            preset=setup.hands is not None,
        )

    @property
    def position(self) -> str:
        return f"{self.created_at:015}{self.id}"

    def without_names(self, seats: Collection[int]) -> "Listing":
        return replace(
            self, seats=[(None, s[1], s[2]) if n in seats else s for n, s in enumerate(self.seats)]
        )

    def view(self) -> ListedGameView:
        result: ResultView | None = None
        if self.result:
            reason, winner, drawn, rounds = self.result
            result = {"reason": reason, "winner": winner, "drawn": drawn, "rounds": rounds}
        return {
            "id": self.id,
            "status": self.status,
            "listed": self.listed,
            "format": self.format,
            "tags": self.tags,
            "preset": self.preset,
            "voided": self.voided,
            "rules": self.rules,
            "turn_seconds": self.turn_seconds,
            "result": result,
            "created_at": timestamps.to_text(self.created_at),
            "ended_at": None if self.ended_at is None else timestamps.to_text(self.ended_at),
            "seats": [
                {"seat": number, "name": name, "kind": kind, "player": player, "reserved": reserved}
                for number, ((name, kind, player), reserved) in enumerate(
                    zip_longest(self.seats, self.reserved)
                )
            ],
        }

    def players(self) -> set[str]:
        """The registered players who have a seat, or one reserved."""
        return set(filter(None, [*self.reserved, *(player for _, _, player in self.seats)]))

    def members(self) -> set[str]:
        names, players = self.names(), self.players()
        terms = ["", *map(_name_term, names), *map(_start_term, _starts(names))]
        terms += map(_tag_term, self.tags.items())
        pairs = {*product([LISTED if self.listed else UNLISTED, *players], terms)}
        # Whoever may find every game of a player asks as that player's audience.
        pairs |= {*product([LISTED] if self.listed else players, map(_player_term, players))}
        return {_prefix(audience, self.status, term) + self.position for audience, term in pairs}

    def names(self) -> list[str]:
        return [name for name, kind, _ in self.seats if name and kind != "bot"]


class GameIndex(Projection):
    name = "game_index"
    version = 2
    handles = (GameCreated, PlayerJoined, CardsDealt, GameEnded)
    handles_entries = ("dispute_ruled",)
    keeps_names = packs_index = True

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        listing = Listing.of(game.state, game.people)
        listing.voided = bool(listing.result) and early_voids.take(listing.id, changes)
        _replace(listing, changes)

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        game, voided = entry.data["game"], entry.data["voided"]
        if (listing := changes.get(game, Listing)) and listing.result:
            _put(replace(listing, voided=voided), changes)
        else:
            early_voids.note(game, voided, changes)

    def erase_names(self, game: str, seats: Collection[int], changes: Changes) -> None:
        if listing := changes.get(game, Listing):
            _replace(listing.without_names(seats), changes)

    def show(self, model: ReadModel) -> list[ListedGameView]:
        return [listing.view() for listing in find(model, [LISTED, UNLISTED], 10)[0]]


def _replace(new: Listing, changes: Changes) -> None:
    """The members of a game that has ended are settled: only an erasure changes them."""
    if (old := changes.get(new.id, Listing)) and old.result:
        changes.index_settled(*old.members(), present=False)
    elif old:
        changes.unindex(*old.members())
    _put(new, changes)
    (changes.index_settled if new.result else changes.index)(*new.members())


def _put(listing: Listing, changes: Changes) -> None:
    changes.put(listing.id, replace(listing, rules=_UnusualRules(**asdict(listing.rules))))


def index_bytes(names: Collection[str], players: int) -> int:
    """Returns at most what the index takes for a game with these names and registered players."""
    terms = 1 + players + len(names) + len(_starts(names))
    return _MEMBER_BYTES * terms * (1 + players)


class Filter(Struct, frozen=True):
    """What a game must have. The index answers one of these, and the rest are checked by row."""

    name: str | None = None
    tag: Sequence[tuple[str, str]] = ()
    player: str | None = None
    search: str | None = None

    def terms(self) -> list[str]:
        """Returns the terms under which a matching game is indexed, the narrowest likely first."""
        terms = [_name_term(self.name)] if self.name else []
        # A league has many games, and any other tag may have only one.
        terms += (_tag_term(tag) for tag in sorted(self.tag, key=lambda tag: tag[0] == "league"))
        terms += [_player_term(self.player)] if self.player else []
        if self.search:
            longest = max(words_of(self.search), key=len)
            terms.append(_start_term(longest[: max(n for n in _STARTS if n <= len(longest))]))
        return terms

    def matches(self, game: Listing) -> bool:
        """The name is not checked, since it is always the term that the index answers."""
        words = words_of(self.search or "")
        return (
            all(game.tags.get(key) == value for key, value in self.tag)
            and (not self.player or self.player in game.players())
            and (not words or any(is_found_by(name, words) for name in game.names()))
        )


def find(
    model: ReadModel,
    audiences: Sequence[str],
    limit: int,
    *,
    status: str | None = None,
    since: int | None = None,
    until: int | None = None,
    before: str | None = None,
    on_rows: Callable[[int], None] = lambda rows: None,
    **filters: Any,
) -> tuple[list[Listing], str | None]:
    """A page of games, newest first, and the position to ask `before` for the next.

    With `search`, or more than one filter, a page can be short, or empty, and still have a next.
    `on_rows` is told how many games are about to be read, and may raise to refuse that.
    """
    if (player := filters.get("player")) and (UNLISTED in audiences or player in audiences):
        audiences, filters["player"] = [player], None
    wish = Filter(**filters)
    term, *unanswered = wish.terms() or [""]
    wanted, limit = limit, max(limit, _SEARCHED_AT_ONCE) if unanswered or wish.search else limit
    low = "" if since is None else f"{max(since, 0):015}"
    high = min("~" if until is None else f"{max(until + 1, 0):015}", before or "~")
    statuses = [status] if status else STATUSES
    prefixes = (_prefix(audience, each, term) for audience, each in product(audiences, statuses))
    found = model.index_ranges(((prefix + low, prefix + high) for prefix in prefixes), limit + 1)
    # These are read second, so that a game which ends meanwhile is not missed.
    for audience in audiences if "ended" in statuses else ():
        prefix = _prefix(audience, "ended", term)
        found += model.packed_index.last_of(prefix + low, prefix + high, limit + 1)
    positions = {member.rpartition("|")[2] for member in found}
    page = sorted(positions, reverse=True)[:limit]
    on_rows(len(page))
    games = model.rows([position[15:] for position in page], Listing)
    kept = [game for game in taking_turns(games) if game and wish.matches(game)]
    if wish.search and status:
        # A node of release 2 knows fewer starts of words, and leaves the rest under a past status.
        kept = [game for game in kept if game.status == status]
    if len(kept) > wanted:
        return kept[:wanted], kept[wanted - 1].position
    return kept, page[-1] if len(positions) > limit else None


def everything(model: ReadModel, audiences: Sequence[str], name: str | None) -> Iterator[Listing]:
    before = None
    while True:
        page, before = find(model, audiences, 500, name=name, before=before)
        yield from page
        if before is None:
            return


def _starts(names: Collection[str]) -> set[str]:
    return {word[:n] for name in names for word in findable_words(name) for n in _STARTS}


def _prefix(audience: str, status: str, term: str) -> str:
    return f"{audience}|{status[0]}|{term}|"


def _name_term(name: str) -> str:
    return digest(name_key(name))[:16]


def _start_term(start: str) -> str:
    return digest(f"start:{start}")[:8]


def _tag_term(tag: tuple[str, str]) -> str:
    return digest(f"tag:{tag[0]}:{tag[1]}")[:16]


def _player_term(player: str) -> str:
    return digest(f"player:{player}")[:16]
