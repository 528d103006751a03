"""Staff tokens. Making and revoking one is written to the journal."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct, json
from msgspec.structs import replace

from events.errors import Refused, Unavailable
from events.redis import keys
from events.redis.client import RedisClient
from events.schema import timestamps
from events.schema.journal import Actor
from events.schema.journal_events import TokenCreated, TokenRevoked
from service.accounts import tokens
from service.accounts.tokens import StaffRole
from service.handling.recorder import Recorder

_ACTIVE, _REVOKED, _LAST_USED = keys.STAFF(), keys.STAFF_REVOKED(), keys.STAFF_LAST_USED()
_USE_NOTED_EVERY_SECONDS = 60


class Staff(Struct, omit_defaults=True):
    id: str
    role: StaffRole
    label: str
    created_at: str
    last_used_at: str | None = None
    """To within a minute. It is kept apart, and filled in when tokens are listed."""
    revoked_at: str | None = None


class NoSuchToken(Refused):
    def __init__(self) -> None:
        super().__init__(
            "token_not_found", "There is no such token. `war token list` shows the ids."
        )


class StaffTokens:
    def __init__(self, redis: RedisClient, recorder: Recorder, now: Callable[[], int]) -> None:
        self._redis = redis
        self._recorder = recorder
        self._now = now
        self._note_again_at: dict[str, float] = {}

    def create(self, role: StaffRole, label: str, actor: Actor) -> tuple[Staff, str]:
        """Returns the token, which is not stored. It works only once the journal has it."""
        token = tokens.make(role, secrets.token_bytes(32))
        token_digest = tokens.digest_of(token)
        staff = Staff(tokens.id_of(token_digest), role, label, timestamps.to_text(self._now()))
        self._recorder.record(TokenCreated(staff.id, role), actor)
        self._redis.write("HSET", _ACTIVE, token_digest, json.encode(staff))
        return staff, token

    def revoke(self, id_or_token: str, actor: Actor) -> Staff:
        """Stops the token before journalling that, so that revoking works in a full Redis too."""
        for token_digest, row in self._redis.fields(_ACTIVE).items():
            staff = json.decode(row, type=Staff)
            if id_or_token == staff.id or tokens.digest_of(id_or_token) == token_digest:
                self._redis.write("HDEL", _ACTIVE, token_digest)
                try:
                    entry = self._recorder.record(TokenRevoked(staff.id, staff.role), actor)
                    staff = replace(staff, revoked_at=entry.time)
                    self._redis.write("HSET", _REVOKED, staff.id, json.encode(staff))
                except Unavailable as error:
                    detail = f"The token is revoked, but that may not be on record. {error.detail}"
                    raise Unavailable(detail, error.code, error.cause) from error.__cause__
                return staff
        raise NoSuchToken

    def active(self) -> list[Staff]:
        return self._listed(_ACTIVE)

    def revoked(self) -> list[Staff]:
        return self._listed(_REVOKED)

    def note_use(self, token_id: str) -> None:
        if time.monotonic() >= self._note_again_at.get(token_id, 0):
            self._note_again_at[token_id] = time.monotonic() + _USE_NOTED_EVERY_SECONDS
            # Reads go on while Redis takes no writes, which the background jobs report.
            with suppress(Unavailable):
                self._redis.call("HSET", _LAST_USED, token_id, timestamps.to_text(self._now()))

    def _listed(self, key: str) -> list[Staff]:
        used = {id: time.decode() for id, time in self._redis.fields(_LAST_USED).items()}
        rows = (json.decode(row, type=Staff) for row in self._redis.fields(key).values())
        return sorted(
            (replace(s, last_used_at=used.get(s.id)) for s in rows), key=lambda s: s.created_at
        )
