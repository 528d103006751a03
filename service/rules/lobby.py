"""All that comes before the first flip."""

from events import facts
from events.errors import Refused
from projections.fold import begin
from projections.table import Table
from service.rules.actions import Create, Join
from service.rules.dealer import Dealer
from service.rules.shuffle import game_commitment, player_commitment


def create(game: str, action: Create, now: int) -> Dealer:
    created = facts.GameCreated(
        format=facts.FORMAT,
        rules=action.rules,
        seat_count=len(action.seats),
        commitment=game_commitment(action.seed),
        hands=action.hands,
        listed=action.listed,
        turn_seconds=action.turn_seconds,
    )
    hidden = {"seed": action.seed}
    dealer = Dealer(begin(game, created, hidden, now), now)
    dealer.facts.append((created, hidden))
    for seat, joining in enumerate(action.seats):
        if joining:
            join(dealer, joining, seat)
    return dealer


def join(dealer: Dealer, action: Join, seat: int | None = None) -> None:
    """Takes the lowest open seat. Only a game's creator picks one."""
    open_seats = dealer.table.open_seats()
    if action.player and seat_of(dealer.table, action.player) is not None:
        raise Refused("already_seated", "This player has a seat in this game. Play from it.")
    if not open_seats:
        raise Refused("game_full", "Every seat is taken. Watch this game, or create another.")
    dealer.record(
        facts.PlayerJoined(
            seat=seat if seat in open_seats else open_seats[0],
            kind=action.kind,
            name_digest=action.name_digest,
            player=action.player,
            entropy=action.entropy,
            commitment=action.commitment,
        )
    )


def reveal(dealer: Dealer, seat: int, entropy: str) -> None:
    table, joined = dealer.table, dealer.table.seats[seat].joined
    if joined is None or joined.commitment is None:
        raise Refused(
            "no_commitment", "This seat joined with no commitment, so it need not reveal."
        )
    if seat not in table.to_reveal():
        raise Refused("already_revealed", "This seat has revealed. Wait for the deal.")
    _require_full(table)
    if player_commitment(table.game, entropy) != joined.commitment:
        raise Refused(
            "wrong_reveal",
            "The SHA-256 of `<game id>:<entropy>` is not this seat's commitment. "
            "Send the entropy that you committed to.",
        )
    dealer.record(facts.EntropyRevealed(seat, entropy))


def deal(dealer: Dealer) -> None:
    table = dealer.table
    if table.round:
        raise Refused("already_dealt", "The cards have been dealt. Send `flip` or `play`.")
    _require_full(table)
    if table.to_reveal():
        raise Refused(
            "commitments_unopened", f"Wait for seats {table.to_reveal()} to send `reveal`."
        )
    dealer.deal()


def cancel(dealer: Dealer) -> None:
    # Once the seats are taken, whoever knows the seed could cancel the games they would lose.
    if not dealer.table.open_seats():
        raise Refused("game_full", "Every seat is taken, so it is too late to cancel. Play on.")
    dealer.end("cancelled", [])


def seat_of(table: Table, player: str) -> int | None:
    for seat in table.seats:
        if seat.joined and seat.joined.player == player:
            return seat.joined.seat
    return None


def _require_full(table: Table) -> None:
    if table.open_seats():
        raise Refused("seats_open", f"Wait for players to join seats {table.open_seats()}.")
