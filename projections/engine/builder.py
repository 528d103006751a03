"""Builds read models from every game's events, in shadow copies, while the live ones answer."""

import time
from collections.abc import Iterable, Sequence

from more_itertools import chunked

from events.consumers.cursor import Cursor
from events.consumers.feed import Feed
from events.consumers.following import CursorExpired
from projections.engine.follower import LOST_HISTORY, Follower
from projections.engine.projector import ModelUpdate, Projector
from projections.engine.read_model_store import ReadModelStore
from projections.projection import Projection

INTERRUPTED = "Another rebuild, a failover or retention came between. Run it again."

_GAMES_AT_ONCE = 200


class Builder:
    def __init__(
        self, models: ReadModelStore, feed: Feed, projector: Projector, follower: Follower
    ) -> None:
        self._models = models
        self._feed = feed
        self._projector = projector
        self._follower = follower

    def build(
        self, projections: Sequence[Projection], games: Iterable[str], resume: bool
    ) -> list[ModelUpdate]:
        """Reads the games once for all, and makes each shadow live. Returns how each fared.

        With `resume`, a shadow that was cut off is taken up again, and what it has is passed over.
        """
        shadows = [self._open_shadow(projection, resume) for projection in projections]
        generations = {update: update.checkpoint.generation for update in shadows}
        renew_at = 0.0

        def renew_leases() -> None:
            nonlocal renew_at
            if time.monotonic() >= renew_at:
                renew_at = time.monotonic() + 1
                for update in shadows:
                    self._models.renew_lease(update.projection.name)

        def store(some: Sequence[str], cursor: Cursor | None) -> None:
            left = shadows
            # A commit is refused if an erasure came between. Those games are then read again.
            while left := [t for t in left if self._is_sound(t, generations[t])]:
                changes = self._projector.project(left, dict.fromkeys(some), renew_leases)
                seen = self._feed.end()
                for update, own in changes.items():
                    with update.isolated():
                        if update.model.commit(update.checkpoint, own.writes(), cursor, seen):
                            left.remove(update)

        renew_leases()
        # Whatever is appended from here on is in the feed, whenever its game is read.
        start = self._feed.end()
        for some in chunked(games, _GAMES_AT_ONCE):
            store(some, None)
            if all(update.failure for update in shadows):
                return shadows
        store([], start)
        self._follower.follow(shadows)
        for update in shadows:
            if not update.failure:
                self._promote(update, generations[update])
        return shadows

    def _open_shadow(self, projection: Projection, resume: bool) -> ModelUpdate:
        update = ModelUpdate(projection, self._models.shadow(projection.name))
        left = update.model.checkpoint() if resume else None
        if left is None or not left.stamp or left.broken or left.version != projection.version:
            self._models.begin_shadow(projection.name, projection.version)
        update.checkpoint = update.model.checkpoint()
        return update

    def _is_sound(self, update: ModelUpdate, generation: str) -> bool:
        """Reads the checkpoint. Returns whether the shadow is still this build's, and whole."""
        if update.failure:
            return False
        update.checkpoint = now = update.model.checkpoint()
        if now.generation != generation or now.broken:
            update.failure = INTERRUPTED
        elif now.seen:
            try:
                self._feed.require_readable(now.seen)
            except CursorExpired as expired:
                if expired.lost:
                    update.mark_broken(LOST_HISTORY)
                    update.failure = INTERRUPTED
        return not update.failure

    def _promote(self, update: ModelUpdate, generation: str) -> None:
        name = update.projection.name
        if not self._models.promote(name, generation):
            update.failure = INTERRUPTED
        self._models.drop_lease(name)
