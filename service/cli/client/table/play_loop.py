"""The loop of `war play`: it hears events and keys, acts, and shows what happened."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from events.schema.event_types import CardFlipped, PileReshuffled
from events.schema.recorded import RecordedEvent
from service.cli.client.http import LOST
from service.cli.client.table import stream
from service.cli.client.table.player import SeatedPlayer
from service.cli.client.table.round_view import RoundView

_LOOK_AGAIN_SECONDS = 5
"""A match can be forfeited with no event in its game, so the loop does not wait for one."""


class PlayLoop:
    def __init__(self, player: SeatedPlayer, auto: bool, pause: float) -> None:
        self.player = player
        self.auto = auto
        self.round_view: RoundView | None = None
        self.trouble: str | None = None
        self.asked_to_resign = False
        self.inbox: SimpleQueue[stream.SignedEvents | stream.Connection | Exception | str] = (
            SimpleQueue()
        )
        self._pause = pause
        self._flip_at: float | None = None
        self._unseen: deque[RecordedEvent] = deque()

    def run(self, show: Callable[[list[str]], None]) -> None:
        """Runs until the game ends or q is pressed. `show` is given the sentences that are new."""

        def tell(trouble: str | None) -> None:
            self.trouble = trouble
            show([])

        player = self.player
        player.client.ride_out_outages(tell)
        Thread(target=self._follow, daemon=True).start()
        while not player.has_ended:
            wait = self._until_flip()
            with suppress(Empty):
                match self.inbox.get(timeout=_LOOK_AGAIN_SECONDS if wait is None else wait):
                    case stream.SignedEvents() as batch:
                        self._unseen += player.witness(batch)
                    case stream.Connection(is_up):
                        self.trouble = None if is_up else LOST
                    case Exception() as error:
                        raise error
                    case "q":
                        return
                    case str(key):
                        self._press(key)
            if player.is_current or player.has_ended or self.trouble:
                show(self._catch_up())
            player.get_ready()
            if self._until_flip() == 0:
                player.act("flip")

    def _follow(self) -> None:
        try:
            for news in stream.follow(self.player.client, self.player.kept.game):
                self.inbox.put(news)
        except Exception as error:  # It is raised again in the main thread.
            self.inbox.put(error)

    def _until_flip(self) -> float | None:
        """Seconds until the next automatic flip, if one is to come."""
        if not (self.auto and self.player.may_flip) or self.asked_to_resign:
            self._flip_at = None
            return None
        self._flip_at = self._flip_at or time.monotonic() + self._pause
        return max(0, self._flip_at - time.monotonic())

    def _press(self, key: str) -> None:
        if self.asked_to_resign and key != "resize":
            self.asked_to_resign = False
            if key == "y":
                self.player.resign()
        elif key == " " and self.player.may_flip:
            self.player.act("flip")
        elif key == "a":
            self.auto = not self.auto
        elif key == "r":
            self.asked_to_resign = True

    def _catch_up(self) -> list[str]:
        """Shows new events, but holds a bot's opening flip back until the player's own."""
        sentences = []
        while self._unseen and not self._is_held_back():
            event = self._unseen.popleft()
            if self.round_view is None:
                self.round_view = RoundView(None, event, self.player.people, secrets=False)
                sentences += self.round_view.account
            else:
                sentences += self.round_view.advance(event)
        return sentences

    def _is_held_back(self) -> bool:
        player = self.player
        return (
            player.game is not None
            and player.seat in player.game.state.to_flip
            and not player.game.state.war_depth
            and all(isinstance(event.data, CardFlipped | PileReshuffled) for event in self._unseen)
        )
