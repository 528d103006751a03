"""Idempotency: a repeated request gets its first reply, although no reply or token is stored."""

import hmac
import secrets
from hashlib import sha256
from typing import Any

from msgspec import Struct, msgpack

from events.errors import Refused
from events.redis import keys
from events.schema.digests import canonical


class Repeated(Exception):
    """Raised by a repository's `load` on finding that another try of its request has written."""


class KeyReused(Refused):
    def __init__(self) -> None:
        super().__init__(
            "idempotency_key_reused",
            "This Idempotency-Key was used with another body. Use a new key for a new request.",
        )


class Request(Struct, frozen=True):
    """A request's identity. With no `Idempotency-Key` it has none, and nothing is recorded."""

    id: str = ""
    body: bytes = b""
    key: bytes = b""
    """Known only to whoever can repeat the request, and never stored."""

    @classmethod
    def keyed(cls, idempotency_key: str, token: str, path: str, body: object) -> "Request":
        key = canonical([idempotency_key, token, path])
        return cls(
            sha256(key).hexdigest()[:32], hmac.digest(key, canonical(body), "sha256")[:16], key
        )

    @property
    def shared_key(self) -> str:
        """Where the record lies of a request that is about no game."""
        return keys.REQUEST("accounts", self.id)

    def begin(self, subject: str) -> "RequestRecord":
        return RequestRecord(self.body, secrets.token_bytes(16), subject)


UNKEYED = Request()


class RequestRecord(Struct, array_like=True, frozen=True):
    """What a request did. It is written by the same script as the request's events."""

    body: bytes
    salt: bytes
    subject: str
    """The id of the game or the player."""
    first: int = 0
    last: int = 0
    rest: Any = None
    """The command that a long action had left to do after its first batch."""
    done: bool = False

    def secret(self, request: Request, label: str = "") -> bytes:
        """Derives a token's secret from the salt and the request's key. A repeat gets the same."""
        return hmac.digest(self.salt, request.key + label.encode(), "sha256")

    def to_bytes(self) -> bytes:
        return msgpack.encode(self)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "RequestRecord":
        return msgpack.decode(stored, type=cls)

    @classmethod
    def matching(cls, stored: bytes, request: Request) -> "RequestRecord":
        record = cls.from_bytes(stored)
        if record.body != request.body:
            raise KeyReused
        return record
