"""Makes everything that is derived again, from the games' own events."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from events.errors import Damaged, NoSuchGame
from projections.game import replay
from projections.projector import Projector
from projections.shelf import Draft
from service.wiring import Services


def rebuild(services: Services, on_game: Callable[[], None] = lambda: None) -> list[str]:
    """The live projections answer until the new ones are current. Returns the damaged games."""
    draft = Draft(services.redis)
    draft.begin()
    projector = Projector(services.log, services.feed, draft)

    def refreshed(games: Iterable[str]) -> Iterator[str]:
        for game in games:
            # Snapshots and deadlines are derived too.
            try:
                with suppress(NoSuchGame):
                    history = services.log.open(game)
                    if not history.packed:
                        services.games.writer.derive(replay.at_version(history, history.version))
                yield game
            except Damaged as damage:
                projector.leave_out(game, damage)
            on_game()

    projector.read_all(refreshed(services.log.games()))
    projector.catch_up()
    draft.promote()
    return services.shelf.damaged()
