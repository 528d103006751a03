"""Builds read models from every game's events, in shadow copies, while the live ones answer."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from more_itertools import chunked

from events.consumers.cursor import Cursor
from events.consumers.feed import CursorExpired, Feed, HistoryLost
from projections.engine.follower import Follower
from projections.engine.projector import Projector, Target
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
    ) -> list[Target]:
        """Reads the games once for all, and makes each shadow live. Returns how each fared.

        With `resume`, a shadow that was cut off is taken up again, and what it has is passed over.
        """
        shadows = [self._open_shadow(projection, resume) for projection in projections]
        generations = {target: target.checkpoint.generation for target in shadows}
        renew_at = 0.0

        def renew_leases() -> None:
            nonlocal renew_at
            if time.monotonic() >= renew_at:
                renew_at = time.monotonic() + 1
                for target in shadows:
                    self._models.renew_lease(target.projection.name)

        def store(some: Sequence[str], cursor: Cursor | None) -> None:
            left = shadows
            # A commit is refused if an erasure came between. Those games are then read again.
            while left := [t for t in left if self._is_sound(t, generations[t])]:
                changes = self._projector.project(left, dict.fromkeys(some), renew_leases)
                seen = self._feed.end()
                for target, own in changes.items():
                    with target.isolated():
                        if target.model.commit(target.checkpoint, own.writes(), cursor, seen):
                            left.remove(target)

        renew_leases()
        # Whatever is appended from here on is in the feed, whenever its game is read.
        start = self._feed.end()
        for some in chunked(games, _GAMES_AT_ONCE):
            store(some, None)
            if all(target.failure for target in shadows):
                return shadows
        store([], start)
        self._follower.follow(shadows)
        for target in shadows:
            if not target.failure:
                self._promote(target, generations[target])
        return shadows

    def _open_shadow(self, projection: Projection, resume: bool) -> Target:
        target = Target(projection, self._models.shadow(projection.name))
        left = target.model.checkpoint() if resume else None
        if left is None or not left.stamp or left.broken or left.version != projection.version:
            self._models.begin_shadow(projection.name, projection.version)
        target.checkpoint = target.model.checkpoint()
        return target

    def _is_sound(self, target: Target, generation: str) -> bool:
        """Reads the checkpoint. Returns whether the shadow is still this build's, and whole."""
        if target.failure:
            return False
        target.checkpoint = now = target.model.checkpoint()
        if now.generation != generation or now.broken:
            target.failure = INTERRUPTED
        elif now.seen:
            with suppress(CursorExpired):
                try:
                    self._feed.require_readable(now.seen)
                except HistoryLost:
                    target.model.mark_broken(now, "it may count history that Redis has lost")
                    target.failure = INTERRUPTED
        return not target.failure

    def _promote(self, target: Target, generation: str) -> None:
        name = target.projection.name
        if not self._models.promote(name, generation):
            target.failure = INTERRUPTED
        self._models.drop_lease(name)
