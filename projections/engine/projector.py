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
from typing import TypeAlias

from events.consumers.cursor import Cursor
from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.history import History
from events.games.store import GameStore
from events.recent import Recent
from events.schema.journal import JournalEntry
from events.schema.people import People
from projections.changes import Changes
from projections.game import replay
from projections.game.replay import Snapshot
from projections.projection import GameSoFar, Projection
from projections.read_model import Checkpoint, ReadModel

_OWN_CAUSES = ("wrong_type", "script", "command")
"""Storage failures that one read model's own keys can bring about."""
_WORTH_CACHING, _GAMES_CACHED = 100, 2000

OnGame: TypeAlias = Callable[[Snapshot | None], None]
"""Called after each game, with the state that it was replayed to, if it was."""

logger = logging.getLogger(__name__)


class ModelUpdate:
    """A read model that is being updated, with its projection and any failure on the way."""

    checkpoint: Checkpoint

    def __init__(self, projection: Projection, model: ReadModel) -> None:
        self.projection, self.model = projection, model
        self.failure: str | None = None
        self.lost_a_game = False
        """An entry was about a game that the read model has taken in, and is now unreadable."""

    @contextmanager
    def isolated(self, where: str = "") -> Iterator[None]:
        """Keeps an error as this update's failure, so that it stops no other."""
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

    @property
    def cursor(self) -> Cursor:
        return self.checkpoint.cursor or ()

    def read_checkpoint(self) -> bool:
        """Returns whether the read model can go on: it is built, whole and of this version."""
        if not self.failure:
            with self.isolated():
                self.checkpoint = self.model.checkpoint()
        if self.failure or self.checkpoint.broken or self.checkpoint.cursor is None:
            return False
        return self.checkpoint.version == self.projection.version

    def mark_broken(self, why: str) -> None:
        self.model.mark_broken(self.checkpoint, why)

    def forgive_if_overtaken(self) -> None:
        """Forgets a projection's failure if another worker has moved the checkpoint meanwhile.

        The projection may then have been given an event with rows that already hold it. A real
        failure comes again on the next try.
        """
        with self.isolated():
            if self.failure and self.model.checkpoint().stamp != self.checkpoint.stamp:
                self.failure = None


class Projector:
    def __init__(self, store: GameStore) -> None:
        self._store = store
        self._cached = Recent[Snapshot](_GAMES_CACHED)

    def project(
        self,
        updates: Sequence[ModelUpdate],
        games: Mapping[str, int | None],
        on_game: OnGame = lambda replayed: None,
    ) -> dict[ModelUpdate, Changes]:
        """Returns what each game, up to its version or else to its end, changes in each update.

        An update is left out if it has failed, or has to try again from its new checkpoint.
        """
        changes = {}
        for update in updates:
            with update.isolated():
                changes[update] = Changes(update.model, list(games))
        of_games = {update: own for update, own in changes.items() if update.projection.handles}
        for game, until in games.items() if of_games else ():
            replayed = None
            try:
                if until != 0:
                    replayed = self._project_game(self._store.read(game), until, of_games)
            except (Damaged, NoSuchGame, Unavailable) as error:
                if isinstance(error, Unavailable) and error.cause != "wrong_type":
                    raise
                logger.warning("the projections leave out game %s: %s", game, error.detail)
                for own in of_games.values():
                    own.skip(game)
            on_game(replayed)
        whole = {update: own for update, own in changes.items() if not update.failure}
        for update in updates:
            update.forgive_if_overtaken()
        return whole

    def project_entries(
        self, update: ModelUpdate, entries: Sequence[JournalEntry]
    ) -> Changes | None:
        """Like `project`, for these entries and whatever their games have that is new."""
        games = dict.fromkeys(entry.data["game"] for entry in entries if "game" in entry.data)
        newest = {game: self._newest(game) for game in games if update.projection.handles}
        # A game may go on meanwhile, and the update must get the events of just these states.
        versions = {game: now.version if now else 0 for game, now in newest.items()}
        changes = self.project([update], games | versions).get(update)
        if changes is None:
            return None
        for entry in entries:
            now = newest.get(entry.data.get("game", ""))
            with update.isolated(f", at entry {entry.version} of the journal"):
                update.projection.handle_entry(entry, now.state if now else None, changes)
            if update.failure:
                update.forgive_if_overtaken()
                return None
        update.lost_a_game = any(not now and changes.version(game) for game, now in newest.items())
        return changes

    def _newest(self, game: str) -> Snapshot | None:
        with suppress(Damaged, NoSuchGame):
            history = self._store.read(game)
            return replay.at_version(history, history.version)
        return None

    def _project_game(
        self, history: History, until: int | None, changes: dict[ModelUpdate, Changes]
    ) -> Snapshot | None:
        game, until = history.game, min(until or history.version, history.version)
        taken = {update: own.version(game) for update, own in changes.items() if not update.failure}
        oldest = min(taken.values(), default=until)
        if oldest >= until:
            return None
        wanted = {kind for update in taken for kind in update.projection.handles}
        now = self._take_cached(history, oldest)
        for event in history.events(now.version if now else 0, until):
            now = replay.step(now, event)
            if type(event.data) not in wanted:
                continue
            for update, version in taken.items():
                projection = update.projection
                if event.version > version and isinstance(event.data, projection.handles):
                    people = history.people if projection.keeps_names else People()
                    with update.isolated(f", at version {event.version} of game {game}"):
                        if not update.failure:
                            projection.handle(event, GameSoFar(now.state, people), changes[update])
                    changes[update].advance(game, event.version)
        for update in taken:
            changes[update].advance(game, until)
        if now and now.version >= _WORTH_CACHING and not now.state.result:
            self._cached.put(game, now)
        return now

    def _take_cached(self, history: History, at_most: int) -> Snapshot | None:
        """Returns a state to replay from, if one that still holds is cached up to `at_most`."""
        cached = self._cached.pop(history.game, None)
        if cached is None or cached.version > at_most:
            return None
        return cached if history.event(cached.version).hash == cached.hash else None
