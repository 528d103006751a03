"""What an onlooker sees: the game, and the round that was played last or is under way."""

from events.cards import Pile
from events.facts import CardsDealt, Event, PileCollected
from events.people import People
from projections import replay
from projections.replay import Game
from projections.table import Table
from service.audit.account import Narrator
from service.cli.terminal import plain


class Scene:
    """It starts with the first event of a round, and `before` is the game just ahead of that."""

    def __init__(self, before: Game | None, first: Event, people: People, secrets: bool) -> None:
        self.people = people
        self.secrets = secrets
        self.round = 0
        self.account: list[str] = []
        self.collected: PileCollected | None = None
        self._collected_from: Table | None = None
        self._narrator = Narrator(people, secrets)
        self.game = before or replay.fold([first])
        self.advance(first)

    def advance(self, event: Event) -> list[str]:
        """Returns the sentences that tell the event."""
        before, fact = self.game.table, event.data
        if event.version != 1:
            self.game = replay.fold([event], self.game)
        number = getattr(fact, "round", self.round)
        if number != self.round or isinstance(fact, CardsDealt):
            self.round, self.account = number, []
            self.collected = self._collected_from = None
        if isinstance(fact, PileCollected):
            self.collected, self._collected_from = fact, before
        sentences = [plain(sentence) for sentence in self._narrator.tell(event, before)]
        self.account += sentences
        return sentences

    def laid(self, seat: int) -> Pile:
        """A round's cards stay in view after they are collected, or nobody would see who won."""
        return (self._collected_from or self.game.table).seats[seat].faces

    def name(self, seat: int) -> str:
        return plain(self.people.name(seat) or f"Seat {seat}")
