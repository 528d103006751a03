"""Takes games' events into read models. Following the feed and rebuilding both come here.

The feed only says which games to look at, and how far. The events come from the games' own
streams. Each read model notes the last version of each game that it has taken in, so an event
counts once however often it is read. One replay of a game serves all the projections.
"""

import logging
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.event_store import EventStore
from events.games.history import History
from events.schema.journal import JournalEntry
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game import replay
from projections.game.replay import Snapshot
from projections.game.state import GameState
from projections.projection import GameSoFar, Projection
from projections.read_model import Checkpoint, ReadModel

_OWN_CAUSES = ("wrong_type", "script", "command")
"""Storage failures that one read model's own keys can bring about."""
_WORTH_CACHING, _GAMES_CACHED = 100, 2000

logger = logging.getLogger(__name__)


class Target:
    """A read model that is being brought forward, and the projection that does it."""

    checkpoint: Checkpoint

    def __init__(self, projection: Projection, model: ReadModel) -> None:
        self.projection, self.model = projection, model
        self.failure: str | None = None
        self.lost_a_game = False
        """An entry was about a game that the read model has taken in, and is now unreadable."""

    @contextmanager
    def isolated(self, where: str = "") -> Iterator[None]:
        """Keeps an error as this target's failure, so that it stops no other."""
        try:
            yield
        except Unavailable as error:
            if error.cause not in _OWN_CAUSES:
                raise
            self.failure = f"{error.detail} {error.said}"
        except Exception as error:
            # An exception's text may quote a card or a name. Its type and its place cannot.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            self.failure = f"{type(error).__name__} in {place}{where}."

    def forgive_if_overtaken(self) -> None:
        """Forgets a projection's failure if another worker has moved the checkpoint meanwhile.

        The projection may then have been given an event with rows that already hold it. A real
        failure comes again on the next try.
        """
        with self.isolated():
            if self.failure and self.model.checkpoint().stamp != self.checkpoint.stamp:
                self.failure = None


class Projector:
    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._cached: dict[str, Snapshot] = {}

    def project(
        self,
        targets: Sequence[Target],
        games: Mapping[str, int | None],
        on_game: Callable[[], None] = lambda: None,
    ) -> dict[Target, Changes]:
        """Returns what each game, up to its version or else to its end, changes in each target.

        A target is left out if it has failed, or has to try again from its new checkpoint.
        """
        changes = {}
        for target in targets:
            with target.isolated():
                changes[target] = Changes(target.model, list(games))
        of_games = {target: own for target, own in changes.items() if target.projection.handles}
        for game, until in games.items() if of_games else ():
            try:
                if until != 0:
                    self._project_game(self._store.read(game), until, of_games)
            except (Damaged, NoSuchGame, Unavailable) as error:
                if isinstance(error, Unavailable) and error.cause != "wrong_type":
                    raise
                logger.warning("the projections leave out game %s: %s", game, error.detail)
                for own in of_games.values():
                    own.skip(game)
            on_game()
        whole = {target: own for target, own in changes.items() if not target.failure}
        for target in targets:
            target.forgive_if_overtaken()
        return whole

    def project_entries(self, target: Target, entries: Sequence[JournalEntry]) -> Changes | None:
        """Like `project`, for these entries and whatever their games have that is new."""
        games = dict.fromkeys(entry.data["game"] for entry in entries if "game" in entry.data)
        newest = {game: self._newest(game) for game in games if target.projection.handles}
        # A game may go on meanwhile, and the target must get the events of just these states.
        versions = {game: now.version if now else 0 for game, now in newest.items()}
        changes = self.project([target], games | versions).get(target)
        if changes is None:
            return None
        for entry in entries:
            now = newest.get(entry.data.get("game", ""))
            with target.isolated(f", at entry {entry.version} of the journal"):
                target.projection.handle_entry(entry, now.state if now else None, changes)
            if target.failure:
                target.forgive_if_overtaken()
                return None
        target.lost_a_game = any(not now and changes.version(game) for game, now in newest.items())
        return changes

    def _newest(self, game: str) -> Snapshot | None:
        with suppress(Damaged, NoSuchGame):
            history = self._store.read(game)
            return replay.at_version(history, history.version)
        return None

    def _project_game(
        self, history: History, until: int | None, changes: dict[Target, Changes]
    ) -> None:
        game, until = history.game, min(until or history.version, history.version)
        taken = {t: own.version(game) for t, own in changes.items() if not t.failure}
        oldest = min(taken.values(), default=until)
        if oldest >= until:
            return
        wanted = {kind for target in taken for kind in target.projection.handles}

        def handle(event: RecordedEvent, state: GameState) -> None:
            for target, version in taken.items():
                projection = target.projection
                if event.version > version and isinstance(event.data, projection.handles):
                    people = history.people if projection.keeps_names else People()
                    with target.isolated(f", at version {event.version} of game {game}"):
                        if not target.failure:
                            projection.handle(event, GameSoFar(state, people), changes[target])
                    changes[target].advance(game, event.version)

        start = self._cached_state(history, oldest)
        events = history.events(start.version if start else 0, until)
        end = replay.fold(events, start, wanted, handle)
        for target in taken:
            changes[target].advance(game, until)
        self._cache(end)

    def _cached_state(self, history: History, at_most: int) -> Snapshot | None:
        """Returns a state to replay from, if one that still holds is cached up to `at_most`."""
        cached = self._cached.pop(history.game, None)
        usable = cached and cached.version <= at_most
        return (
            cached
            if cached and usable and history.event(cached.version).hash == cached.hash
            else None
        )

    def _cache(self, snapshot: Snapshot) -> None:
        if snapshot.version >= _WORTH_CACHING and not snapshot.state.result:
            self._cached[snapshot.state.game] = snapshot
            if len(self._cached) > _GAMES_CACHED:
                self._cached.pop(next(iter(self._cached)), None)
