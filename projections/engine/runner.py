"""Keeps every projection current: follows the feed, and rebuilds the ones that need it."""

import logging
import time
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.errors import Refused, Unavailable
from events.storage import Storage
from projections.changes import Changes
from projections.engine.builder import INTERRUPTED, Builder
from projections.engine.follower import Follower
from projections.engine.projector import ModelUpdate, OnGame, Projector
from projections.engine.read_model_store import ReadModelStore
from projections.game.views import View
from projections.projection import Projection, check
from projections.read_model import Checkpoint

State = Literal["current", "building", "failing"]

_RETRY_SECONDS = 5
_WAIT_FOR_A_BUILD_SECONDS = 2

logger = logging.getLogger(__name__)


class Status(NamedTuple):
    name: str
    version: int
    state: State
    """`building` includes waiting to be built. Its old read model answers meanwhile."""
    lag: int
    """Events in the feed that the live read model has not read."""
    detail: str | None


class NotCurrent(Unavailable):
    def __init__(self, status: Status) -> None:
        super().__init__(f"This needs the projection {status.name}, which is {status.state}.")


class Runner:
    def __init__(self, projections: Sequence[Projection], storage: Storage) -> None:
        check(projections)
        self._projections = {projection.name: projection for projection in projections}
        self.names = list(self._projections)
        self.models = ReadModelStore(storage.redis)
        self._store, self._feed = storage.games, storage.feed
        projector = Projector(self._store)
        self._follower = Follower(self._feed, storage.journal, projector)
        self._builder = Builder(self.models, self._feed, projector, self._follower, storage.upgrade)
        self._retry_at: dict[str, float] = {}
        self._upgraded = False

    def follow(self) -> None:
        """Brings each projection that is built up to where the feed ends now."""
        updates = [
            ModelUpdate(projection, self.models.live(name))
            for name, projection in self._projections.items()
            if time.monotonic() >= self._retry_at.get(name, 0)
        ]
        self._follower.follow(updates)
        self._record(updates)

    def follow_journal(self, name: str) -> None:
        """Brings one projection up to where the journal ends now."""
        self._follower.follow_journal(ModelUpdate(self._projections[name], self.models.live(name)))

    def build(self) -> None:
        """Rebuilds each projection that is new, has a higher version, or is broken.

        One worker does each, and the others return at once.
        """
        self.upgrade()
        chosen = []
        for name, projection in self._projections.items():
            if self._why_rebuild(projection) and self.models.take_lease(name):
                # Another worker may have finished just before.
                if why := self._why_rebuild(projection):
                    chosen.append(projection)
                    if self._checkpoint(name).stamp:
                        logger.warning("the projection %s is rebuilt, since %s", name, why)
                else:
                    self.models.drop_lease(name)
        if not chosen:
            return
        try:
            self._record(self._builder.build(chosen, self._store.ids(), resume=True))
        except Unavailable:
            # No projection is at fault, so the next try need not wait for the leases to run out.
            for projection in chosen:
                self.models.drop_lease(projection.name)
            raise

    def rebuild(self, games: Iterable[str], on_game: OnGame = lambda replayed: None) -> None:
        """Rebuilds every projection from nothing. Raises Refused, afterwards, if any failed."""
        self.upgrade()
        updates = self._builder.build(list(self._projections.values()), games, False, on_game)
        self._record(updates)
        self.drop_unregistered()
        if failures := [f"{u.projection.name}: {u.failure}" for u in updates if u.failure]:
            raise Refused("rebuild_failed", f"Not rebuilt: {' '.join(failures)}")

    def upgrade(self) -> None:
        """Builds the read models at once, if a release of format 1 has run on this store.

        That release keeps a read model of its own, and may have erased names that these have.
        """
        if not self._upgraded and self.models.has_format_1():
            for name in self.names:
                live = self.models.live(name)
                live.mark_broken(self._checkpoint(name), "an older release has run")
            self.models.drop_format_1()
            self.build()
        self._upgraded = True

    def require_current(self, names: Collection[str]) -> None:
        """Returns once these projections have read all that is stored now, or raises NotCurrent."""
        give_up = time.monotonic() + _WAIT_FOR_A_BUILD_SECONDS
        while True:
            self.build()
            self.follow()
            behind = [status for status in map(self.status, names) if status.state != "current"]
            if not behind:
                return
            if time.monotonic() > give_up:
                raise NotCurrent(behind[0])
            time.sleep(0.05)

    def erase_names(self, game: str, seats: Collection[int]) -> None:
        """Takes names out of every read model that keeps any, and out of its shadow."""
        for name in self.keeping_names():
            projection, shadow = self._projections[name], self.models.shadow(name)
            # The shadow first: it may become the live copy at any moment.
            for model in (shadow, self.models.live(name)):
                while (start := model.checkpoint()).stamp:
                    if model is shadow and (start.broken or start.version != projection.version):
                        self.models.begin_shadow(name, projection.version)
                        break
                    if start.broken:
                        raise NotCurrent(self.status(name))
                    changes = Changes(model, [game])
                    projection.erase_names(game, seats, changes)
                    if changes.commit(start, start.cursor, start.seen):
                        break

    def drop_unregistered(self) -> None:
        """Deletes the read models of projections that are no longer registered."""
        self.models.drop_others(self.names)

    def keeping_names(self) -> list[str]:
        return [name for name, projection in self._projections.items() if projection.keeps_names]

    def show(self, name: str) -> Any:
        """What a projection's live read model holds, as the projection chooses to show it."""
        return self._projections[name].show(self.models.live(name))

    def broken(self) -> dict[str, str]:
        """By name, why each read model that may be wrong has to be rebuilt."""
        return {name: why for name in self.names if (why := self._checkpoint(name).broken)}

    def skipped(self) -> list[str]:
        """The games that some projection could not read to their end."""
        return sorted({game for name in self.names for game in self.models.live(name).skipped()})

    def status(self, name: str) -> Status:
        projection, failure = self._projections[name], self.models.failure(name)
        if (built := self._checkpoint(name).version) > projection.version:
            failure = (
                f"Version {built} built it, so it stands still. If that is gone, run `war rebuild`."
            )
        why = self._why_rebuild(projection)
        state: State = "failing" if failure else "building" if why else "current"
        return Status(name, projection.version, state, self.progress(name)["lag"], failure or why)

    def statuses(self) -> list[Status]:
        return [self.status(name) for name in self._projections]

    def progress(self, name: str) -> View:
        """How far a projection's live read model has read, as replies show it."""
        checkpoint = self._checkpoint(name)
        lag = cursors.distance(checkpoint.cursor or (), self._feed.end())
        return {
            "cursor": checkpoint.cursor and cursors.to_text(checkpoint.cursor),
            "lag": max(lag, int(bool(checkpoint.broken))),
        }

    def slowest_cursor(self) -> Cursor:
        """The place up to which retention may trim by age.

        A projection that is being built holds all of the feed back, and one that fails holds none.
        """
        held = [status for status in self.statuses() if status.state != "failing"]
        if any(status.state == "building" for status in held):
            return ()
        return cursors.earliest([self._checkpoint(status.name).cursor or () for status in held])

    def _checkpoint(self, name: str) -> Checkpoint:
        try:
            return self.models.live(name).checkpoint()
        except Unavailable as error:
            if error.cause != "wrong_type":
                raise
            return Checkpoint("?", "", 0, None, None, "its checkpoint has the wrong type")

    def _why_rebuild(self, projection: Projection) -> str | None:
        """Returns the reason to rebuild, if any. What a newer release built is left alone."""
        checkpoint = self._checkpoint(projection.name)
        if not checkpoint.stamp:
            return "it is new"
        if checkpoint.version < projection.version:
            return f"its version has risen to {projection.version}"
        return None if checkpoint.version > projection.version else checkpoint.broken or None

    def _record(self, updates: Iterable[ModelUpdate]) -> None:
        """Logs each failure once, and notes it in Redis for the doctor and the metrics."""
        for update in updates:
            name, failure = update.projection.name, update.failure
            noted = self.models.failure(name)
            if failure and failure != INTERRUPTED:
                self._retry_at[name] = time.monotonic() + _RETRY_SECONDS
                if failure != noted:
                    logger.error("the projection %s has failed: %s", name, failure)
                self.models.note_failure(name, failure)
            elif noted and not failure and not self._why_rebuild(update.projection):
                self._retry_at.pop(name, None)
                self.models.clear_failure(name)
