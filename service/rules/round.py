"""A round: flip, compare, go to war, collect."""

from events import facts
from events.cards import STRENGTH, Card
from events.errors import Refused
from events.facts import By
from projections.table import Table
from service.rules.dealer import Dealer


def flip(dealer: Dealer, seat: int, by: By, seen: Card | None = None) -> None:
    table = dealer.table
    if seat not in table.to_flip:
        raise _why_not(table, seat)
    dealer.flip(seat, by, seen)
    if not table.to_flip:
        _compare(dealer)


def resign(dealer: Dealer, seat: int) -> None:
    table = dealer.table
    if not table.seats[seat].is_in:
        raise _why_not(table, seat)
    dealer.eliminate(seat, "resigned")
    if not table.round:
        dealer.end("abandoned", [])
    elif len(table.contenders) == 1 and table.cards_laid():
        _collect(dealer, table.contenders[0])
    elif len(table.contenders) == 1:
        dealer.end("last_player", table.contenders[:])
    elif not table.to_flip:
        _compare(dealer)


def needed_for_war(table: Table) -> int:
    rules = table.setup.rules
    return rules.war_cards + 1 if rules.short_war == "lose" else 1


def _compare(dealer: Dealer) -> None:
    table = dealer.table
    rules, contenders = table.setup.rules, table.contenders
    strength = STRENGTH[rules.ace]
    ranks = [strength[table.seats[seat].laid[-1] or ""] for seat in contenders]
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
    table = dealer.table
    dealer.record(facts.WarDeclared(table.round, table.war_depth + 1, fighters))
    richest = _holding_most(table, fighters)
    staying = [seat for seat in fighters if table.seats[seat].held >= needed_for_war(table)]
    if not staying and len(richest) == 1:
        staying = richest
    for seat in fighters:
        if seat not in staying:
            dealer.eliminate(seat, "short_war")

    if len(staying) > 1:
        for seat in staying:
            dealer.lay_face_down(seat, min(table.setup.rules.war_cards, table.seats[seat].held - 1))
    elif staying:
        _collect(dealer, staying[0])
    else:
        _take_over(dealer, richest)


def _take_over(dealer: Dealer, richest_fighters: list[int]) -> None:
    """Every fighter is out, so the table falls to those who looked on."""
    table = dealer.table
    onlookers = [seat for seat in table.seats_in() if table.seats[seat].held]
    if len(onlookers) > 1:
        _war(dealer, onlookers)
    elif onlookers:
        _collect(dealer, onlookers[0])
    else:
        for seat in table.seats_in():
            dealer.eliminate(seat, "no_cards")
        dealer.end("all_out", richest_fighters)


def _collect(dealer: Dealer, winner: int) -> None:
    table = dealer.table
    dealer.record(facts.PileCollected(table.round, winner, table.cards_laid()))
    next_round_has_opened = bool(table.to_flip)
    if next_round_has_opened:
        return
    for seat in table.seats_in():
        if not table.seats[seat].held:
            dealer.eliminate(seat, "no_cards")
    left = table.seats_in()
    if len(left) == 1:
        dealer.end("last_player", left)
    elif not table.to_flip:
        dealer.end("round_limit", _holding_most(table, left))


def _holding_most(table: Table, seats: list[int]) -> list[int]:
    most = max(table.seats[seat].held for seat in seats)
    return [seat for seat in seats if table.seats[seat].held == most]


def _why_not(table: Table, seat: int) -> Refused:
    if not table.round:
        return Refused("not_dealt", "The cards have not been dealt. Send `deal` first.")
    if not table.seats[seat].is_in:
        return Refused("seat_out", "This seat is out of the game. It can only watch.")
    if seat in table.contenders:
        return Refused("already_flipped", "This seat has flipped. Wait for the others.")
    return Refused("not_in_war", "This seat is not in the war. Wait for the next round.")
