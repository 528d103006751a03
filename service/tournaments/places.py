"""The final places, which follow from the matches alone."""

from collections import Counter

from events.schema.tournament_events import Place
from service.tournaments.state import Tournament


def places(state: Tournament) -> list[Place]:
    """Returns every player, best first. A forfeit is a win and a loss, and a bye is neither."""
    wins, losses, draws = Counter[str](), Counter[str](), Counter[str]()
    lost_in: dict[str, int] = {}
    for match in state.matches:
        for player in filter(None, match.players if match.reason != "bye" else ()):
            if player == match.winner:
                wins[player] += 1
            elif match.reason == "played" and match.winner is None:
                draws[player] += 1
            else:
                losses[player] += 1
                lost_in[player] = match.round

    def score(player: str) -> tuple[int, int]:
        return wins[player], -losses[player]

    def place(player: str) -> int:
        if not state.is_knockout:
            return 1 + sum(score(other) > score(player) for other in state.players)
        if player not in lost_in:
            return 1
        # Ahead are the winners of that round: 1 in the final, 2 in the semi-finals, and so on.
        # Their places count even if unfilled, so nobody is first if both finalists stay away.
        return 1 + (1 << (state.matches[-1].round - lost_in[player]))

    found = (Place(id, place(id), wins[id], losses[id], draws[id]) for id in state.players)
    return sorted(found, key=lambda each: each.place)
