"""Removes a person's name from everywhere. Events hold only its digest, so games still verify."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from msgspec import Struct

from events.archive.packing import Packed
from events.errors import Damaged, Refused, Unavailable
from events.redis import keys
from events.schema.journal import Actor
from events.schema.journal_events import NameErased
from events.schema.names import name_key
from events.storage import Storage
from projections import game_index
from projections.engine.runner import Runner
from projections.game_index import LISTED, UNLISTED, GameIndex, Listing
from service.accounts.accounts import Accounts
from service.accounts.directory import Player
from service.disputes.texts import Texts
from service.handling.recorder import Recorder

_ACCOUNT_KEYS = (keys.PLAYER_NAMES, keys.EXTERNAL_IDS, keys.PLAYERS, keys.PLAYER_INDEX)


class Erased(Struct):
    games: list[str]
    player: str | None = None
    texts: int = 0
    """Claims, reasons and notices that had the name in them."""
    doubtful: list[str] = []
    """Disputes with a text that only resembles the name, and was kept."""
    still_registered: list[str] = []
    """Players whose seats lost the name, and whose accounts have it still."""
    damaged: list[str] = []
    """Games that could not be read, and may have it still."""
    remaining: list[str] = []
    """A sentence for each of Redis's files that may have it still."""


class SeveralPlayers(Refused):
    def __init__(self, players: list[Player]) -> None:
        self.players = players
        super().__init__(
            "several_players",
            f"This name means {len(players)} registered players, so nobody was erased. "
            "Choose one with --player, or a guest's games with --game.",
        )


@dataclass(frozen=True)
class _Erasure:
    """Who is being erased, and what has been done so far."""

    actor: Actor
    account: Player | None
    games: Callable[[], Iterable[Listing]]
    """The games that they may be in."""
    is_them: Callable[[int, str, str | None], bool]
    """Whether a seat with this number, name and registered player is theirs."""
    name: str | None = None
    """If the erasure goes by name. Texts are then searched for it even where no seat has it."""
    only_games: Collection[str] = ()
    loose: bool = False
    seats: dict[str, dict[int, str]] = field(default_factory=dict)
    """By game, the name of each of their seats. It is filled in once the account is gone."""
    erased: Erased = field(default_factory=lambda: Erased([]))


class Eraser:
    def __init__(
        self,
        storage: Storage,
        accounts: Accounts,
        recorder: Recorder,
        erase_tournaments_of: Callable[[str], None],
        projections: Runner,
    ) -> None:
        self._store, self._archive, self._admin = storage.games, storage.archive, storage.admin
        self._accounts, self._erase_tournaments_of = accounts, erase_tournaments_of
        self._recorder, self._texts = recorder, Texts(storage.journal, recorder)
        self._projections, self._index = projections, projections.models.live(GameIndex.name)
        steps = {
            **dict.fromkeys(_ACCOUNT_KEYS, self._from_account),
            keys.JOURNAL_TEXTS: self._from_disputes,
            keys.TOURNAMENT_NAMES: self._from_account,
            keys.PEOPLE: self._from_games,
            **dict.fromkeys((keys.ROWS, keys.INDEX, keys.COUNTERS), self._from_read_models),
        }
        # In the order of the list of keys. The account goes first, so that the player can take no
        # more seats. The index goes last, so that a cut-off erasure finds its games again.
        # A new key that holds names and has no step here stops the service from starting.
        self._steps = list(dict.fromkeys(steps[kind] for kind in keys.ALL if kind.holds_names))

    def erase_player(self, player_id: str, actor: Actor, loose: bool = False) -> Erased:
        """Erases a registered player's name and token, and no guest of the same name."""
        account = self._accounts.known(player_id)
        games = partial(game_index.everything, self._index, [player_id], None)
        return self._erase(
            _Erasure(
                actor, account, games, lambda _, name, seated: seated == player_id, loose=loose
            )
        )

    def erase_name(
        self, name: str, actor: Actor, only_games: Collection[str] = (), loose: bool = False
    ) -> Erased:
        """Erases everyone of this name, the registered player too, or only those in some games.

        Raises Refused, and erases nothing, if the name means several registered players.
        """

        def games() -> Iterator[Listing]:
            found = game_index.everything(self._index, [LISTED, UNLISTED], name)
            return (game for game in found if not only_games or game.id in only_games)

        def is_them(number: int, seated: str, player: str | None) -> bool:
            return name_key(seated) == key

        meant, key = self._accounts.named(name), name_key(name)
        if only_games and len(meant) > 1:
            self._projections.require_current(self._projections.keeping_names())
            seated = {player for game in games() for player in game.players()}
            meant = [player for player in meant if player.id in seated]
        if len(meant) > 1:
            raise SeveralPlayers(meant)
        account = meant[0] if meant and not only_games else None
        return self._erase(_Erasure(actor, account, games, is_them, name, only_games, loose))

    def erase_seats(self, game: str, seats: Collection[int], actor: Actor) -> None:
        """Erases some seats of one game, if the store has it."""

        def games() -> Iterator[Listing]:
            return filter(None, self._index.rows([game], Listing))

        self._erase(_Erasure(actor, None, games, lambda number, name, player: number in seats))

    def erase_account(self, player_id: str, actor: Actor) -> None:
        """Erases a registered player, if the store has them and their name."""
        if (account := self._accounts.player(player_id)) and account.name is not None:
            self.erase_player(player_id, actor)

    def replicas(self) -> int:
        """Counts the replicas, whose files are out of reach. 0 if Redis does not say."""
        with suppress(Unavailable):
            return sum(int(p.get("connected_slaves", 0)) for p in self._admin.info("replication"))
        return 0

    def _erase(self, erasure: _Erasure) -> Erased:
        self._archive.require()
        self._projections.require_current(self._projections.keeping_names())
        erased = erasure.erased
        erased.player = erasure.account.id if erasure.account else None
        for step in self._steps:
            step(erasure)
        erased.damaged = sorted({*erased.damaged, *self._index.skipped()})
        return erased

    def _from_account(self, erasure: _Erasure) -> None:
        """Erases the account, and then finds the seats. Each is in the journal before it goes."""
        account, erased, players = erasure.account, erasure.erased, set()
        if account and account.name is not None:
            self._recorder.record(NameErased(player=account.id), erasure.actor)
            # First, since an erasure that is cut off cannot find an erased account by name again.
            self._erase_tournaments_of(account.id)
            self._accounts.forget(account.id)
            # They may have taken a seat, or made a tournament, just before.
            self._projections.require_current(self._projections.keeping_names())
        if account:
            self._erase_tournaments_of(account.id)
        for game in erasure.games():
            for number, (name, kind, player) in enumerate(game.seats):
                if name and kind != "bot" and erasure.is_them(number, name, player):
                    erasure.seats.setdefault(game.id, {})[number] = name
                    players.add(player)
            if seats := erasure.seats.get(game.id):
                self._texts.record_erasure(erasure.actor, game.id, seats)
        erased.games = list(erasure.seats)
        erased.still_registered = sorted(id for id in players if id and id != erased.player)

    def _from_disputes(self, erasure: _Erasure) -> None:
        texts, erased = self._texts, erasure.erased
        for game, seats in erasure.seats.items():
            texts.erase_claims(game, seats.keys())
        names = {name for seats in erasure.seats.values() for name in seats.values()}
        games: Collection[str] | None = erasure.seats.keys()
        if erasure.name:
            # On a second run no seat has the name any more, so the one that was typed is used.
            names, games = names or {erasure.name.title()}, erasure.only_games or None
        erased.texts, erased.doubtful = texts.sweep(names, games, erasure.loose)

    def _from_games(self, erasure: _Erasure) -> None:
        for game, seats in erasure.seats.items():
            try:
                self._from_game(game, list(seats))
            except Damaged:
                erasure.erased.damaged.append(game)

    def _from_game(self, game: str, seats: list[int]) -> None:
        """Erases seats in Redis and then in the archive, the one direction in which games move."""

        def without_names(content: bytes | None) -> bytes | None:
            if content is None:
                return None
            packed = Packed.from_bytes(game, content)
            packed.people = packed.people.without_names(seats)
            return packed.to_bytes()

        self._store.erase_names(game, seats)
        # An archiver marks the archive before it looks at the names for the last time.
        if self._archive.identity():
            self._archive.update(game, without_names)
        self._archive.require()

    def _from_read_models(self, erasure: _Erasure) -> None:
        if erasure.seats:
            self._projections.drop_unregistered()
        for game, seats in erasure.seats.items():
            self._projections.erase_names(game, seats.keys())
