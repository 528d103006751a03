"""Finds out whether a token was revoked, replaced or erased while its request was under way."""

import threading
from collections import deque
from concurrent.futures import Future

from events.redis.client import RedisClient
from service.accounts.accounts import PLAYER_TOKENS, STAFF


class Revocations:
    """One event can wake thousands of streams, so callers who ask together share a round trip."""

    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._asked: deque[tuple[str, Future[bool]]] = deque()
        self._reading = threading.Lock()

    def is_stopped(self, token_digest: str) -> bool:
        """Answers for a staff or player's token, from a read that began after this call did."""
        answer: Future[bool] = Future()
        self._asked.append((token_digest, answer))
        with self._reading:
            if not answer.done():
                self._answer([self._asked.popleft() for _ in range(len(self._asked))])
        return answer.result()

    def _answer(self, asked: list[tuple[str, Future[bool]]]) -> None:
        digests = list({digest for digest, _ in asked})
        try:
            players, staff = self._redis.send(
                STAFF, ("HMGET", PLAYER_TOKENS, *digests), ("HMGET", STAFF, *digests)
            )
        except Exception as failure:
            for _, answer in asked:
                answer.set_exception(failure)
            return
        known = {digest for digest, *rows in zip(digests, players, staff, strict=True) if any(rows)}
        for digest, answer in asked:
            answer.set_result(digest not in known)
