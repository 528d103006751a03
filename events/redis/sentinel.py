"""Follows the primary that Sentinel names.

A replaced primary goes on taking writes until a Sentinel reaches it, and all of them are lost.
redis-py asks Sentinel only when it connects, so here every Sentinel is asked all the time.
"""

import threading
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import redis

from events.redis.node import Node
from events.redis.primaries import Topology

Address: TypeAlias = tuple[str, int]

_SECONDS_BETWEEN_QUESTIONS = 0.2
_SECONDS_OF_DOUBT = 2
"""For this long after a move, a request may have begun by reading the old primary."""


class _Answer(NamedTuple):
    epoch: int
    """Rises with each failover, so the highest is the newest."""
    primary: Address


class Sentinels(Topology):
    """The primary that the Sentinels name. While none answers, the last one named stays in use."""

    def __init__(
        self, sentinels: Sequence[Node], name: str, connect: Callable[[str, int], Node]
    ) -> None:
        self._sentinels = sentinels
        self._name = name
        self._connect = connect
        self._answers: dict[Node, _Answer] = {}
        self._errors: dict[Node, Exception] = {}
        self._address: Address | None = None
        self._primary: Node | None = None
        self._doubt_until = 0.0
        self._first_round = {sentinel: threading.Event() for sentinel in sentinels}
        self._asking = self._started = False
        self._lock = threading.Lock()

    def primaries(self) -> list[Node]:
        if not self._started:
            self._start()
        if self._primary is None:
            causes = "; ".join(sorted({str(error) for error in list(self._errors.values())}))
            raise redis.ConnectionError(f"No master found for {self._name!r}: {causes}")
        return [self._primary]

    def refresh(self) -> None:
        """Forgets what silent Sentinels last said, since the primary that they named has failed."""
        with self._lock:
            for silent in self._errors:
                self._answers.pop(silent, None)
            if self._primary:
                self._primary.close()

    def is_failing_over(self) -> bool:
        """Asks afresh, since another worker may have had the news first. Skips silent Sentinels."""
        self.primaries()
        fresh = {each: self._answer(each) for each in self._sentinels if each not in self._errors}
        with self._lock:
            answers = (self._answers | fresh).values()
            replaced = bool(answers) and self._newest(answers) != self._address
            return replaced or time.monotonic() < self._doubt_until

    def _start(self) -> None:
        """Waits for every Sentinel's answer or silence, since the quickest may be out of date."""
        with self._lock:
            if not self._asking:
                self._asking = True
                for each in self._sentinels:
                    arguments = (weakref.ref(self), each)
                    threading.Thread(target=_follow, args=arguments, daemon=True).start()
        for asked in self._first_round.values():
            asked.wait()
        self._started = True

    def ask(self, sentinel: Node) -> None:
        """Takes one Sentinel's answer, and moves to the primary if that is news."""
        try:
            self._take(sentinel, self._answer(sentinel))
        except redis.RedisError as error:
            with self._lock:
                self._errors[sentinel] = error
        finally:
            self._first_round[sentinel].set()

    def _answer(self, sentinel: Node) -> _Answer:
        try:
            # MASTER's own address changes only when the whole failover is over.
            state, (host, port) = sentinel.send(
                ("SENTINEL", "MASTER", self._name),
                ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name),
            )
            epoch = int(state[state.index(b"config-epoch") + 1])
            return _Answer(epoch, (host.decode(), int(port)))
        except (redis.ResponseError, TypeError, ValueError) as error:
            raise redis.ConnectionError(str(error)) from error

    def _newest(self, answers: Iterable[_Answer]) -> Address:
        return max(answers, key=lambda a: (a.epoch, a.primary == self._address)).primary

    def _take(self, sentinel: Node, answer: _Answer) -> None:
        with self._lock:
            self._errors.pop(sentinel, None)
            self._answers[sentinel] = answer
            newest = self._newest(self._answers.values())
            if newest != self._address:
                old, self._primary = self._primary, self._connect(*newest)
                self._address = newest
                if old:
                    old.close()
                if old and self._started:
                    self._doubt_until = time.monotonic() + _SECONDS_OF_DOUBT


def _follow(owner: "weakref.ref[Sentinels]", sentinel: Node) -> None:
    """Holds its owner weakly, so that it ends when nothing uses the connection any more."""
    while sentinels := owner():
        sentinels.ask(sentinel)
        del sentinels
        time.sleep(_SECONDS_BETWEEN_QUESTIONS)
    sentinel.close()
