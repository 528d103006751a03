"""Builds read models from every game's events, in shadow copies, while the live ones answer."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from more_itertools import chunked

from events.consumers.cursor import Cursor
from events.consumers.feed import Feed
from events.consumers.following import CursorExpired
from events.redis.upgrade import Upgrade
from projections.engine.follower import LOST_HISTORY, Follower
from projections.engine.projector import ModelUpdate, OnGame, Projector
from projections.engine.read_model_store import ReadModelStore
from projections.game.replay import Snapshot
from projections.projection import Projection

INTERRUPTED = "Another rebuild, a failover or retention came between. Run it again."

_GAMES_AT_ONCE = 50
"""Redis does nothing else while it stores what these games change."""


@dataclass(frozen=True)
class Builder:
    models: ReadModelStore
    feed: Feed
    projector: Projector
    follower: Follower
    upgrade: Upgrade

    def build(
        self,
        projections: Sequence[Projection],
        games: Iterable[str],
        resume: bool,
        on_game: OnGame = lambda replayed: None,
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
                    self.models.renew_lease(update.projection.name)

        def after_game(replayed: Snapshot | None) -> None:
            renew_leases()
            on_game(replayed)

        def store(some: Sequence[str], cursor: Cursor | None) -> None:
            left = shadows
            # A commit is refused if an erasure came between. Those games are then read again.
            while left := [each for each in left if self._is_sound(each, generations[each])]:
                changes = self.projector.project(left, dict.fromkeys(some), after_game)
                seen = self.feed.end_after_reading()
                for update, own in changes.items():
                    with update.isolated():
                        if own.commit(update.checkpoint, cursor, seen):
                            left.remove(update)

        renew_leases()
        # Whatever is appended from here on is in the feed, whenever its game is read.
        start = self.feed.end()
        for some in chunked(games, _GAMES_AT_ONCE):
            store(some, None)
            if all(update.failure for update in shadows):
                return shadows
        store([], start)
        self.follower.follow(shadows)
        for update in shadows:
            if not update.failure:
                if not self.models.promote(update.projection.name, generations[update]):
                    update.failure = INTERRUPTED
                self.models.drop_lease(update.projection.name)
        return shadows

    def _open_shadow(self, projection: Projection, resume: bool) -> ModelUpdate:
        update = ModelUpdate(projection, self.models.shadow(projection.name))
        left = update.model.checkpoint() if resume else None
        if left is None or not left.stamp or left.broken or left.version != projection.version:
            packed = projection.packs_index and self.upgrade.is_finished()
            self.models.begin_shadow(projection.name, projection.version, packed)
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
                self.feed.require_readable(now.seen)
            except CursorExpired as expired:
                if expired.lost:
                    update.mark_broken(LOST_HISTORY)
                    update.failure = INTERRUPTED
        return not update.failure
