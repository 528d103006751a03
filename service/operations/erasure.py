"""Removes a person's name from everywhere. Events hold only its digest, so games still verify."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from events.archive.packing import Packed
from events.errors import Damaged, Refused
from events.schema.names import name_key
from projections import game_index
from projections.game_index import LISTED, UNLISTED, Listing
from projections.shelf import Draft
from service.accounts.accounts import Player
from service.wiring import Services


class Erased(Struct):
    games: list[str]
    player: str | None = None
    still_registered: list[str] = []
    """Players whose seats lost the name, and whose accounts have it still."""
    damaged: list[str] = []
    """Games that could not be read, and may have it still."""
    remaining: list[str] = []
    """A sentence for each of Redis's files that may have it still."""


def erase_player(services: Services, player_id: str) -> Erased:
    """A registered player's name and token. Guests of the same name are other people."""
    player = services.accounts.player(player_id)
    if player is None:
        raise Refused("player_not_found", "There is no registered player with this id.")
    _begin(services, player)
    games = game_index.everything(services.shelf, [player_id], None)
    return _erase(services, games, player, lambda name, seated: seated == player_id)


def erase_name(services: Services, name: str, only_games: Iterable[str] = ()) -> Erased:
    """Everyone of this name, the registered player too, or only those in some games."""
    only_games = list(only_games)
    player = None if only_games else services.accounts.player_named(name)
    _begin(services, player)
    games = game_index.everything(services.shelf, [LISTED, UNLISTED], name)
    chosen = (game for game in games if not only_games or game.id in only_games)
    return _erase(services, chosen, player, lambda seated, _: name_key(seated) == name_key(name))


def _begin(services: Services, player: Player | None) -> None:
    services.log.require_own_archive()
    if player:
        # First, so that the player can take no more seats.
        services.accounts.forget(player)
    services.projector.catch_up()


def _erase(
    services: Services,
    games: Iterable[Listing],
    account: Player | None,
    is_them: Callable[[str, str | None], bool],
) -> Erased:
    erased, damaged, players = [], set(), set()
    for game in games:
        seats = {
            n: player
            for n, (name, kind, player) in enumerate(game.seats)
            if name and kind != "bot" and is_them(name, player)
        }
        if not seats:
            continue
        try:
            _erase_seats(services, game.id, list(seats))
        except Damaged:
            damaged.add(game.id)
        # A rebuild that is under way may have read the name.
        Draft(services.redis).clear()
        # The index goes last, so an erasure that was cut off finds the game again.
        services.projector.record([game.id])
        services.projector.blank_names(game.id, seats)
        erased.append(game.id)
        players |= {player for player in seats.values() if player}
    account_id = account.id if account else None
    return Erased(
        erased,
        account_id,
        sorted(players - {account_id}),
        sorted(damaged | set(services.shelf.damaged())),
    )


def _erase_seats(services: Services, game: str, seats: list[int]) -> None:
    """Redis first, because a game can move from there to the archive and never back."""
    services.log.streams.erase(game, seats)

    def without_names(content: bytes | None) -> bytes | None:
        if content is None:
            return None
        packed = Packed.from_bytes(game, content)
        packed.people = packed.people.without_names(seats)
        return packed.to_bytes()

    # An archiver marks the archive before it looks at the names for the last time.
    if services.log.archive.identity():
        services.log.archive.update(game, without_names)
    services.log.require_own_archive()
