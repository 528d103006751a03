"""Where every card is. This is the state that the rules decide on."""

from collections.abc import Collection
from copy import copy

from msgspec import Struct

from events.schema.cards import Card, Pile
from events.schema.event_types import GameCreated, GameEnded, PlayerJoined


class Seat(Struct, array_like=True, gc=False):
    joined: PlayerJoined | None = None
    entropy: str | None = None
    hand: Pile = []
    """Top card first."""
    discard: Pile = []
    laid: Pile = []
    """The seat's cards on the table, in the order laid."""
    faces: Pile = []
    """The same cards as an onlooker sees them."""
    out_in_round: int | None = None
    reshuffles: int = 0
    wars_won: int = 0

    @property
    def held(self) -> int:
        return len(self.hand) + len(self.discard)

    @property
    def is_in(self) -> bool:
        return self.out_in_round is None

    @property
    def is_bot(self) -> bool:
        return self.joined is not None and self.joined.kind == "bot"

    def score(self) -> tuple[int, int]:
        """Seats that are in rank by their cards, and below them the others by when they left."""
        out = self.out_in_round
        return (1, self.held + len(self.laid)) if out is None else (0, out)

    def copy(self) -> "Seat":
        seat = copy(self)
        seat.hand, seat.discard = self.hand[:], self.discard[:]
        seat.laid, seat.faces = self.laid[:], self.faces[:]
        return seat


class GameState(Struct, array_like=True, gc=False):
    """One game at one moment.

    A state that is evolved from public events alone has no seed, and None for each hidden card.
    """

    game: str
    setup: GameCreated
    seed: str | None
    seats: list[Seat]
    created_at: int
    active_at: int
    """When a person last acted."""
    turn_at: int
    """When the wait for the present flips or reveals began."""
    dealt: list[list[Card]] | None = None
    aside: Pile = []
    round: int = 0
    rounds_flipped: int = 0
    war_depth: int = 0
    war_rounds: int = 0
    contenders: list[int] = []
    """The seats that can still win the round: all that are in, or a war's fighters."""
    to_flip: list[int] = []
    result: GameEnded | None = None
    ended_at: int | None = None

    @property
    def status(self) -> str:
        if self.result:
            return "ended"
        if self.round:
            return "playing"
        return "open" if self.open_seats() else "ready"

    @property
    def is_preset(self) -> bool:
        """Whether the game's creator chose the hands, so that the deal was not shuffled."""
        return self.setup.hands is not None

    @property
    def counts(self) -> bool:
        """Whether it goes into standings and statistics: it was shuffled, dealt and finished."""
        return self.result is not None and self.round > 0 and not self.is_preset

    def open_seats(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.joined is None]

    def seats_open_to(self, player: str | None) -> list[int]:
        """The seat that is reserved for this player, or else the open ones that are for nobody."""
        reserved = self.setup.reserved
        wanted = player if player in reserved else None
        return [number for number in self.open_seats() if reserved[number] == wanted]

    def seats_in(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.out_in_round is None]

    def to_reveal(self) -> list[int]:
        return [
            number
            for number, seat in enumerate(self.seats)
            if seat.joined and seat.joined.commitment and seat.entropy is None
        ]

    def cards_laid(self) -> int:
        return sum([len(seat.laid) for seat in self.seats])

    def places(self, first: Collection[int] = ()) -> list[int]:
        """Each seat's place, with equals sharing one. Those in `first` rank above all others."""
        scores = [(2, 0) if n in first else seat.score() for n, seat in enumerate(self.seats)]
        best_first = sorted(scores, reverse=True)
        return [best_first.index(score) + 1 for score in scores]

    def copy(self) -> "GameState":
        state = copy(self)
        state.seats = [seat.copy() for seat in self.seats]
        state.aside, state.contenders = self.aside[:], self.contenders[:]
        state.to_flip = self.to_flip[:]
        return state
