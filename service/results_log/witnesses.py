"""Asks witnesses to cosign checkpoints, by C2SP tlog-witness. None of them can hold up the log."""

import logging
import re
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import httpx
from more_itertools import all_unique
from msgspec import Struct, json

from events.errors import Unavailable
from events.redis import keys
from events.redis.client import RedisClient
from service.results_log.head import Head
from service.results_log.notes import WITNESS, Note, VerifierKey, hash_lines, signatures_in
from service.results_log.store import LogStore
from service.trust import authorities

MOST_WITNESSES = 8
WAIT_SECONDS = 1
"""How long a checkpoint waits for witnesses that are well. It does not wait for the others."""
RETRY_SECONDS = 2

_TIMEOUT_SECONDS, _TRIES, _MOST_BYTES = 5, 4, 64 * 1024
_STATUSES = keys.LOG_WITNESSES()
_UNKNOWN_LOG = "does not know this log. Give it the origin and the key that GET /v1/log shows"
_REFUSALS = {
    403: _UNKNOWN_LOG,
    404: _UNKNOWN_LOG,
    422: "has cosigned another history of this origin, and refuses the log for good. Find out "
    "how the log forked, and then give it a new --log-origin",
}

logger = logging.getLogger(__name__)


class Witness(NamedTuple):
    url: str
    key: VerifierKey


def parse_witnesses(text: str) -> list[Witness]:
    """Reads URLs, each followed by its key. Blanks, commas or `=` part them. Raises ValueError."""
    words = re.findall(r"[^\s,=]+", text)
    urls = [word for word in words if word.lower().startswith(("http://", "https://"))]
    found = [VerifierKey.parse(word, WITNESS) for word in words if word not in urls]
    if len(urls) != len(found):
        raise ValueError("each witness needs a URL, which begins with https://, and a key")
    if len(found) > MOST_WITNESSES or not all_unique(key.name for key in found):
        raise ValueError(f"there may be {MOST_WITNESSES} witnesses, and each only once")
    try:
        if not all(httpx.URL(url).host for url in urls):
            raise ValueError("a witness's URL needs a host")
    except httpx.InvalidURL as error:
        raise ValueError(f"a witness's URL cannot be read ({error})") from None
    return [Witness(url.rstrip("/"), key) for url, key in zip(urls, found, strict=True)]


class WitnessStatus(Struct, frozen=True):
    origin: str = ""
    size: int = 0
    """The size of the newest checkpoint that the witness has cosigned."""
    trouble: str = ""
    """What went wrong at the last try, as the rest of a sentence about the witness."""


class _Refusal(Exception):
    pass


class Witnesses:
    def __init__(self, redis: RedisClient, store: LogStore, witnesses: Sequence[Witness]) -> None:
        self._redis, self._store, self._witnesses = redis, store, witnesses
        self._asking: dict[Witness, threading.Thread] = {}
        self._retry_at: dict[Witness, float] = {}
        """When to ask each failing witness again."""
        self._answers: dict[Witness, Note] = {}
        self._has_started = False

    def statuses(self) -> dict[str, WitnessStatus]:
        """By witness. They are in Redis, since `war doctor` cannot see the flags of `war serve`."""
        stored = self._redis.fields(_STATUSES)
        return {name: json.decode(stored[name], type=WitnessStatus) for name in sorted(stored)}

    def cosignatures(self, head: Head, note: Note) -> tuple[str, ...]:
        """Asks each witness that has not cosigned the checkpoint. Returns the lines at hand."""
        if not self._has_started:
            for name in self.statuses().keys() - {each.key.name for each in self._witnesses}:
                self._redis.call("HDEL", _STATUSES, name)
            self._has_started = True
        now, awaited = time.monotonic(), []
        for witness in self._witnesses:
            is_busy = witness in self._asking and self._asking[witness].is_alive()
            if is_busy or self._retry_at.get(witness, 0) > now or self._line(witness, head, note):
                continue
            thread = threading.Thread(target=self._ask, args=(witness, head, note), daemon=True)
            self._asking[witness] = thread
            if witness not in self._retry_at:
                awaited.append(thread)
            thread.start()
        for thread in awaited:
            thread.join(max(0, now + WAIT_SECONDS - time.monotonic()))
        return tuple(filter(None, (self._line(each, head, note) for each in self._witnesses)))

    def _line(self, witness: Witness, head: Head, note: Note) -> str | None:
        """Returns the witness's signature on this checkpoint, if it has given one."""
        known = (head.note, self._answers.get(witness))
        same = (each for each in known if each and each.checkpoint == note.checkpoint)
        return next(filter(None, map(witness.key.signature_on, same)), None)

    def _ask(self, witness: Witness, head: Head, note: Note) -> None:
        name, (origin, size, _) = witness.key.name, note.checkpoint
        try:
            before = self.statuses().get(name, WitnessStatus())
            old = before.size if before.origin == origin else 0
            try:
                if not (answer := self._add_checkpoint(witness, head, note, min(old, size))):
                    return
                self._answers[witness], status = answer, WitnessStatus(origin, size)
                self._retry_at.pop(witness, None)
            except _Refusal as refusal:
                status = WitnessStatus(origin, old, str(refusal))
                self._retry_at[witness] = time.monotonic() + RETRY_SECONDS
            if status.trouble not in ("", before.trouble):
                logger.warning("the witness %s %s", name, status.trouble)
            if status != before:
                self._redis.call("HSET", _STATUSES, name, json.encode(status))
        except Unavailable as failure:
            self._retry_at[witness] = time.monotonic() + RETRY_SECONDS
            logger.warning("asking the witness %s failed: %s", name, failure.detail)

    def _add_checkpoint(self, witness: Witness, head: Head, note: Note, old: int) -> Note | None:
        """Returns the cosigned checkpoint, or None if another worker has sent a newer one."""
        size = note.checkpoint.size
        for _ in range(_TRIES):
            proof = hash_lines(head.consistency_proof(old, size))
            status, text = _post(f"{witness.url}/add-checkpoint", f"old {old}\n{proof}\n{note}")
            if status == 200:
                answer = Note(note.checkpoint, signatures_in(text))
                if not witness.key.signature_on(answer):
                    raise _Refusal("answers with no signature of its key. Check --log-witnesses")
                return answer
            if status != 409 or not re.fullmatch(r"[0-9]{1,18}\n?", text):
                raise _Refusal(_REFUSALS.get(status, f"answers with the status {status}"))
            if (old := int(text)) > size:
                if old > self._store.head().size:
                    raise _Refusal(f"has seen {old:,} entries of this origin, which the log lacks")
                return None
        raise _Refusal("keeps asking for a proof from another size")


def _post(url: str, body: str) -> tuple[int, str]:
    """Returns the status and the text. It follows no redirect, and reads only a short reply."""
    content, deadline = b"", time.monotonic() + _TIMEOUT_SECONDS
    try:
        with (
            httpx.Client(verify=authorities(), timeout=_TIMEOUT_SECONDS, trust_env=False) as http,
            http.stream(
                "POST", url, content=body, headers={"Accept-Encoding": "identity"}
            ) as reply,
        ):
            for part in reply.iter_raw():
                content += part
                if len(content) > _MOST_BYTES or time.monotonic() > deadline:
                    raise _Refusal("sends a reply that does not end")
    except httpx.HTTPError as error:
        raise _Refusal(f"does not answer ({str(error) or type(error).__name__})") from error
    return reply.status_code, content.decode(errors="replace")
