"""Removes a person's name from everywhere. Events hold only its digest, so games still verify."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from events.archive.packing import Packed
from events.errors import Damaged, Refused, Unavailable
from events.redis import keys
from events.redis.admin import REWRITE_COMMANDS, File, RedisAdmin
from events.schema.names import name_key
from events.store.own_archive import OwnArchive
from events.store.streams import Streams
from projections import game_index
from projections.game_index import LISTED, UNLISTED, Listing
from projections.read_model import ReadModel
from projections.runner import Runner
from service.accounts.accounts import Accounts, Player


class Erased(Struct):
    games: list[str]
    player: str | None = None
    still_registered: list[str] = []
    """Players whose seats lost the name, and whose accounts have it still."""
    damaged: list[str] = []
    """Games that could not be read, and may have it still."""
    remaining: list[str] = []
    """A sentence for each of Redis's files that may have it still."""


class _Person(NamedTuple):
    account: Player | None
    games: Callable[[], Iterable[Listing]]
    """The games that they may be in."""
    is_them: Callable[[str, str | None], bool]
    """Whether a seat with this name and this registered player is theirs."""


class Eraser:
    def __init__(
        self,
        accounts: Accounts,
        streams: Streams,
        archive: OwnArchive,
        projections: Runner,
        index: ReadModel,
        admin: RedisAdmin,
    ) -> None:
        self._accounts, self._streams, self._archive = accounts, streams, archive
        self._projections, self._index, self._admin = projections, index, admin
        steps = {
            keys.PLAYER_NAMES: self._from_account,
            keys.PLAYERS: self._from_account,
            keys.PEOPLE: self._from_games,
            **dict.fromkeys((keys.ROWS, keys.INDEX, keys.COUNTERS), self._from_read_models),
        }
        # In the order of the list of keys. The account goes first, so that the player can take no
        # more seats. The index goes last, so that a cut-off erasure finds its games again.
        # A new key that holds names and has no step here stops the service from starting.
        self._steps = list(dict.fromkeys(steps[kind] for kind in keys.ALL if kind.holds_names))

    def erase_player(self, player_id: str) -> Erased:
        """Erases a registered player's name and token, and no guest of the same name."""
        account = self._accounts.player(player_id)
        if account is None:
            raise Refused("player_not_found", "There is no registered player with this id.")
        return self._erase(
            _Person(
                account,
                lambda: game_index.everything(self._index, [player_id], None),
                lambda name, seated: seated == player_id,
            )
        )

    def erase_name(self, name: str, only_games: Collection[str] = ()) -> Erased:
        """Erases everyone of this name, the registered player too, or only those in some games."""

        def games() -> Iterator[Listing]:
            found = game_index.everything(self._index, [LISTED, UNLISTED], name)
            return (game for game in found if not only_games or game.id in only_games)

        account = None if only_games else self._accounts.player_named(name)
        return self._erase(
            _Person(account, games, lambda seated, _: name_key(seated) == name_key(name))
        )

    def rewrite_files(self, files: Iterable[File]) -> Iterator[str]:
        """Has Redis write these files anew. Yields a sentence for each that it did not."""
        for file in files:
            if cause := self._admin.rewrite(file):
                command = REWRITE_COMMANDS[file]
                yield f"The name may still be in Redis's {file} ({cause}). Run {command}."

    def replicas(self) -> int:
        """Counts the replicas, whose files are out of reach. 0 if Redis does not say."""
        with suppress(Unavailable):
            return sum(int(p.get("connected_slaves", 0)) for p in self._admin.info("replication"))
        return 0

    def _erase(self, person: _Person) -> Erased:
        self._archive.require()
        self._projections.require_current(self._projections.keeping_names())
        erased = Erased([], person.account.id if person.account else None)
        seats: dict[str, list[int]] = {}
        for step in self._steps:
            step(person, seats, erased)
        erased.damaged = sorted({*erased.damaged, *self._index.skipped()})
        return erased

    def _from_account(self, person: _Person, seats: dict[str, list[int]], erased: Erased) -> None:
        if person.account:
            self._accounts.forget(person.account)
            # They may have taken a seat just before.
            self._projections.require_current(self._projections.keeping_names())

    def _from_games(self, person: _Person, seats: dict[str, list[int]], erased: Erased) -> None:
        players = set()
        for game in person.games():
            theirs = {
                number: player
                for number, (name, kind, player) in enumerate(game.seats)
                if name and kind != "bot" and person.is_them(name, player)
            }
            if theirs:
                seats[game.id] = list(theirs)
                players |= {player for player in theirs.values() if player}
                try:
                    self._from_game(game.id, list(theirs))
                except Damaged:
                    erased.damaged.append(game.id)
        erased.games = list(seats)
        erased.still_registered = sorted(players - {erased.player})

    def _from_game(self, game: str, seats: list[int]) -> None:
        """Erases seats in Redis and then in the archive, the one direction in which games move."""

        def without_names(content: bytes | None) -> bytes | None:
            if content is None:
                return None
            packed = Packed.from_bytes(game, content)
            packed.people = packed.people.without_names(seats)
            return packed.to_bytes()

        self._streams.erase_names(game, seats)
        # An archiver marks the archive before it looks at the names for the last time.
        if self._archive.identity():
            self._archive.update(game, without_names)
        self._archive.require()

    def _from_read_models(
        self, person: _Person, seats: dict[str, list[int]], erased: Erased
    ) -> None:
        for game, numbers in seats.items():
            self._projections.erase_names(game, numbers)
