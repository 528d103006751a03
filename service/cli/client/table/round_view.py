"""What an onlooker sees: the game, and the round that was played last or is under way."""

from events.schema.cards import Pile
from events.schema.event_types import CardsDealt, PileCollected
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game import replay
from projections.game.replay import Snapshot
from projections.game.state import GameState
from service.audit.narration import Narrator
from service.audit.seat_names import seat_names
from service.cli.terminal import plain


class RoundView:
    """A round as it is shown. It starts with the round's first event, and the game `before`."""

    def __init__(
        self, before: Snapshot | None, first: RecordedEvent, people: People, secrets: bool
    ) -> None:
        self.people = people
        self.secrets = secrets
        self.round = 0
        self.account: list[str] = []
        self.newest = 0
        """How many sentences at the end of the account tell one event."""
        self.collected: PileCollected | None = None
        self._collected_from: GameState | None = None
        self._narrator = Narrator(people, secrets)
        self.game = before or replay.fold([first])
        self.advance(first)

    def advance(self, event: RecordedEvent) -> list[str]:
        """Returns the sentences that tell the event."""
        before, data = self.game.state, event.data
        if event.version != 1:
            self.game = replay.fold([event], self.game)
        number = getattr(data, "round", self.round)
        if number != self.round or isinstance(data, CardsDealt):
            self.round, self.account = number, []
            self.collected = self._collected_from = None
        if isinstance(data, PileCollected):
            self.collected, self._collected_from = data, before
        sentences = [plain(sentence) for sentence in self._narrator.tell(event, before)]
        self.account += sentences
        self.newest = len(sentences) or self.newest
        return sentences

    def laid(self, seat: int) -> Pile:
        """Returns a seat's cards in this round, even once collected, to show who won."""
        return (self._collected_from or self.game.state).seats[seat].faces

    def name(self, seat: int) -> str:
        return plain(seat_names(self.game.state, self.people.name)[seat])
