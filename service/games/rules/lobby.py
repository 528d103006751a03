"""All that comes before the first flip."""

from msgspec.structs import asdict

from events.errors import Refused
from events.schema import event_types
from projections.game.evolve import initial_state
from projections.game.state import GameState
from service.games.rules.commands import Create, Join
from service.games.rules.dealer import Dealer
from service.games.rules.shuffle import game_commitment, player_commitment


def create(game: str, command: Create, now: int) -> Dealer:
    created = event_types.GameCreated(
        format=command.format,
        rules=command.rules,
        seat_count=len(command.seats),
        commitment=game_commitment(command.seed),
        hands=command.hands,
        listed=command.listed,
        turn_seconds=command.turn_seconds,
        tags=command.tags,
        reserved=command.reserved or [None] * len(command.seats),
    )
    hidden = {"seed": command.seed}
    dealer = Dealer(initial_state(game, created, hidden, now), now)
    dealer.events.append((created, hidden))
    for seat, joining in enumerate(command.seats):
        if joining:
            join(dealer, joining, seat)
    return dealer


def join(dealer: Dealer, command: Join, seat: int | None = None) -> None:
    """Takes the player's reserved seat, or the lowest that is free. Only a creator picks one."""
    if command.resign_commitment is not None:
        require_format_2(dealer.state, "resign_commitment")
    if command.player and seat_of(dealer.state, command.player) is not None:
        raise Refused("already_seated", "This player has a seat in this game. Play from it.")
    if not dealer.state.open_seats():
        raise Refused("game_full", "Every seat is taken. Watch this game, or create another.")
    open_seats = dealer.state.seats_open_to(command.player)
    if not open_seats:
        raise Refused(
            "seat_reserved", "Every open seat is reserved. Join with the token of its player."
        )
    seat = seat if seat in open_seats else open_seats[0]
    dealer.record(event_types.PlayerJoined(seat=seat, **asdict(command)))


def reveal(dealer: Dealer, seat: int, entropy: str) -> None:
    state, joined = dealer.state, dealer.state.seats[seat].joined
    if joined is None or joined.commitment is None:
        raise Refused(
            "no_commitment", "This seat joined with no commitment, so it need not reveal."
        )
    if seat not in state.to_reveal():
        raise Refused("already_revealed", "This seat has revealed. Wait for the deal.")
    _require_full(state)
    if player_commitment(state.game, entropy) != joined.commitment:
        raise Refused(
            "wrong_reveal",
            "The SHA-256 of `<game id>:<entropy>` is not this seat's commitment. "
            "Send the entropy that you committed to.",
        )
    dealer.record(event_types.EntropyRevealed(seat, entropy))


def deal(dealer: Dealer) -> None:
    state = dealer.state
    if state.round:
        raise Refused("already_dealt", "The cards have been dealt. Send `flip` or `play`.")
    _require_full(state)
    if state.to_reveal():
        raise Refused(
            "commitments_unopened", f"Wait for seats {state.to_reveal()} to send `reveal`."
        )
    dealer.deal()


def cancel(dealer: Dealer) -> None:
    # Once the seats are taken, whoever knows the seed could cancel the games they would lose.
    if not dealer.state.open_seats():
        raise Refused("game_full", "Every seat is taken, so it is too late to cancel. Play on.")
    dealer.end("cancelled", [])


def seat_of(state: GameState, player: str) -> int | None:
    for seat in state.seats:
        if seat.joined and seat.joined.player == player:
            return seat.joined.seat
    return None


def require_format_2(state: GameState, field: str) -> None:
    if state.setup.format < 2:
        raise Refused(
            "invalid_input",
            f"{field}: This game is of format 1, which does not have it. "
            'Leave it out, or create a game with "format": 2.',
        )


def _require_full(state: GameState) -> None:
    if state.open_seats():
        raise Refused("seats_open", f"Wait for players to join seats {state.open_seats()}.")
