"""A round: flip, compare, go to war, collect."""

from events.errors import Refused
from events.schema import event_types
from events.schema.cards import STRENGTH, Card
from events.schema.event_types import By
from projections.game.state import GameState
from service.games.rules.dealer import Dealer
from service.games.rules.lobby import require_format_2
from service.games.rules.shuffle import resign_commitment


def flip(dealer: Dealer, seat: int, by: By, seen: Card | None = None) -> None:
    state = dealer.state
    if seat not in state.to_flip:
        raise _why_not(state, seat)
    dealer.flip(seat, by, seen)
    if not state.to_flip:
        _compare(dealer)


def resign(dealer: Dealer, seat: int, secret: str | None) -> None:
    state = dealer.state
    if secret is not None:
        require_format_2(state, "secret")
    if not state.seats[seat].is_in:
        raise _why_not(state, seat)
    joined = state.seats[seat].joined
    committed = joined.resign_commitment if joined else None
    if committed and (secret is None or resign_commitment(state.game, secret) != committed):
        raise Refused(
            "wrong_secret",
            "This seat committed to a secret for resigning. Send as `secret` the one whose "
            "SHA-256 of `resign:<game id>:<secret>` is its `resign_commitment`.",
        )
    dealer.eliminate(seat, "resigned", secret if committed else None)
    if not state.round:
        dealer.end("abandoned", [])
    elif len(state.contenders) == 1 and state.cards_laid():
        _collect(dealer, state.contenders[0])
    elif len(state.contenders) == 1:
        dealer.end("last_player", state.contenders[:])
    elif not state.to_flip:
        _compare(dealer)


def needed_for_war(state: GameState) -> int:
    rules = state.setup.rules
    return rules.war_cards + 1 if rules.short_war == "lose" else 1


def _compare(dealer: Dealer) -> None:
    state = dealer.state
    rules, contenders = state.setup.rules, state.contenders
    strength = STRENGTH[rules.ace]
    ranks = [strength[state.seats[seat].laid[-1] or ""] for seat in contenders]
    highest = max(ranks)
    tie_for_highest = ranks.count(highest) > 1
    if tie_for_highest and rules.war == "tied":
        _war(
            dealer, [seat for seat, rank in zip(contenders, ranks, strict=True) if rank == highest]
        )
    elif tie_for_highest or (rules.war == "any_match" and len(set(ranks)) < len(ranks)):
        _war(dealer, contenders[:])
    else:
        _collect(dealer, contenders[ranks.index(highest)])


def _war(dealer: Dealer, fighters: list[int]) -> None:
    state = dealer.state
    dealer.record(event_types.WarDeclared(state.round, state.war_depth + 1, fighters))
    richest = _holding_most(state, fighters)
    staying = [seat for seat in fighters if state.seats[seat].held >= needed_for_war(state)]
    if not staying and len(richest) == 1:
        staying = richest
    for seat in fighters:
        if seat not in staying:
            dealer.eliminate(seat, "short_war")

    if len(staying) > 1:
        for seat in staying:
            dealer.lay_face_down(seat, min(state.setup.rules.war_cards, state.seats[seat].held - 1))
    elif staying:
        _collect(dealer, staying[0])
    else:
        _take_over(dealer, richest)


def _take_over(dealer: Dealer, richest_fighters: list[int]) -> None:
    """Settles a war in which every fighter went out: the cards fall to the other seats."""
    state = dealer.state
    onlookers = [seat for seat in state.seats_in() if state.seats[seat].held]
    if len(onlookers) > 1:
        _war(dealer, onlookers)
    elif onlookers:
        _collect(dealer, onlookers[0])
    else:
        for seat in state.seats_in():
            dealer.eliminate(seat, "no_cards")
        dealer.end("all_out", richest_fighters)


def _collect(dealer: Dealer, winner: int) -> None:
    state = dealer.state
    dealer.record(event_types.PileCollected(state.round, winner, state.cards_laid()))
    next_round_has_opened = bool(state.to_flip)
    if next_round_has_opened:
        return
    for seat in state.seats_in():
        if not state.seats[seat].held:
            dealer.eliminate(seat, "no_cards")
    left = state.seats_in()
    if len(left) == 1:
        dealer.end("last_player", left)
    elif not state.to_flip:
        dealer.end("round_limit", _holding_most(state, left))


def _holding_most(state: GameState, seats: list[int]) -> list[int]:
    most = max(state.seats[seat].held for seat in seats)
    return [seat for seat in seats if state.seats[seat].held == most]


def _why_not(state: GameState, seat: int) -> Refused:
    if not state.round:
        return Refused("not_dealt", "The cards have not been dealt. Send `deal` first.")
    if not state.seats[seat].is_in:
        return Refused("seat_out", "This seat is out of the game. It can only watch.")
    if seat in state.contenders:
        return Refused("already_flipped", "This seat has flipped. Wait for the others.")
    return Refused("not_in_war", "This seat is not in the war. Wait for the next round.")
