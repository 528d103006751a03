"""Wins, losses and draws of registered players."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, msgpack
from msgspec.structs import asdict, replace

from projections.game.state import GameState
from projections.game.views import View
from projections.shelf import Change, Shelf

POSITION = r"[0-9]{20}[a-z2-7]{20}"

_MOST = 10**10 - 1


class Tally(Struct, array_like=True):
    wins: int = 0
    losses: int = 0
    draws: int = 0
    wars_won: int = 0

    def view(self) -> View:
        return {**asdict(self), "games": self.wins + self.losses + self.draws}

    def position(self, player: str) -> str:
        """Sorts as text into most wins, and then fewest losses."""
        return f"{_MOST - self.wins:010}{self.losses:010}{player}"


def tallies(shelf: Shelf, players: Sequence[str]) -> list[Tally]:
    rows = shelf.get("tallies", players)
    return [msgpack.decode(row, type=Tally) if row else Tally() for row in rows]


def changes(shelf: Shelf, ended: Sequence[GameState]) -> Iterator[Change]:
    played = [
        (seat.joined.player, number, seat.wars_won, state.result)
        for state in ended
        for number, seat in enumerate(state.seats)
        if seat.joined and seat.joined.player and state.result
    ]
    players = list({player for player, *_ in played})
    before = dict(zip(players, tallies(shelf, players), strict=True))
    after = {player: replace(tally) for player, tally in before.items()}
    for player, number, wars_won, result in played:
        tally = after[player]
        tally.wars_won += wars_won
        if number == result.winner:
            tally.wins += 1
        elif number in result.drawn:
            tally.draws += 1
        else:
            tally.losses += 1
    for player, tally in after.items():
        yield "HSET", "tallies", (player, msgpack.encode(tally))
        yield "ZREM", "standings", (before[player].position(player),)
        yield "ZADD", "standings", (0, tally.position(player))


def page(shelf: Shelf, after: str | None, limit: int) -> tuple[list[str], str | None]:
    """Players' ids, best first, and the position to ask `after` for the next page."""
    start = f"({after}" if after else "-"
    found = shelf.redis.call(
        "ZRANGEBYLEX", shelf.key("standings"), start, "+", "LIMIT", 0, limit + 1
    )
    positions = [position.decode() for position in found[:limit]]
    return [position[20:] for position in positions], positions[-1] if len(found) > limit else None
