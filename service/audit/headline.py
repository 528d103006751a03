"""An audit's verdict in sentences: who chose the cards, what holds, and how the game came out."""

from collections.abc import Iterator, Mapping, Sequence

from events.schema.event_types import GameEnded, PlayerEliminated
from projections.game.state import GameState
from service.audit.seat_names import seat_names, with_seat
from service.audit.words import listed, when_resigned

PRESET = "The creator of this game chose the cards, so the deal was not left to chance."
VOID = "A ruling has made the game void, so it counts for nothing."

_NO_WINNER = {
    "cancelled": "The host cancelled it before every seat was taken, so nobody won.",
    "expired": "It was never dealt, and expired, so nobody won.",
}


def outcome(
    state: GameState,
    resignations: Sequence[PlayerEliminated],
    played_out: GameEnded | None,
    names: Mapping[int, str],
) -> Iterator[str]:
    """Yields sentences on who resigned, who won, and who would have."""

    def who(seat: int) -> str:
        return with_seat(seat_names(state, names.get)[seat], seat)

    def first(end: GameEnded, won: str, drew: str) -> str:
        if end.winner is not None:
            return f"{who(end.winner)} {won}"
        return (
            f"{listed([who(seat) for seat in end.drawn])} {drew}" if end.drawn else f"Nobody {won}"
        )

    for event in resignations:
        proof = (
            "which their own secret proves"
            if event.secret
            else "which nothing proves was their own act"
        )
        yield f"{who(event.seat)} resigned {when_resigned(event, state.result)}, {proof}."
    if end := state.result:
        if end.reason == "abandoned" and not resignations:
            late = listed([who(seat) for seat in state.to_reveal()])
            yield f"{late} did not reveal in time, which counts as resigning."
        yield _NO_WINNER.get(end.reason) or f"{first(end, 'won', 'drew')}."
    if played_out:
        ending = first(played_out, "would have won", "would have drawn")
        yield f"{ending} in round {played_out.rounds} had nobody resigned."


def headline(verdict: str, state: GameState | None, resigned: bool, voided: bool) -> str:
    """Returns the verdict as one sentence, in words that need no explaining.

    `lost` stands for a failed game of which no event could be read.
    """
    preset = state is not None and state.is_preset
    ending = state.result.reason if state and state.result else None
    holds = {
        "failed": "the game's history does not hold, so its result cannot be trusted",
        "lost": "the service has lost this game, or can no longer read it",
        "consistent": "nothing is wrong so far, and the rest can be checked when the game ends",
        "verified": "the game was then played by the rules"
        if preset
        else "the game was shuffled and played by the rules",
    }[verdict]
    if verdict == "verified" and state and not state.round:
        holds = "the game ended before the deal, by the rules"
    if verdict != "failed" and (resigned or ending == "abandoned"):
        holds += ", with a resignation"
    elif verdict != "failed" and ending == "cancelled":
        holds += ", when its host cancelled it"
    if voided:
        holds += ", and a ruling has made it void"
    sentence = f"the creator chose the cards, and {holds}" if preset else holds
    return f"{sentence[0].upper()}{sentence[1:]}."
