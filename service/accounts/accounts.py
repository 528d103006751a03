"""Registered players and staff tokens. This is primary data: no rebuild can bring it back."""

import secrets
from collections.abc import Sequence

from msgspec import Struct, json

from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema import ids, timestamps
from events.schema.names import name_key
from events.store.event_store import REQUEST_SECONDS
from service.accounts import tokens
from service.accounts.idempotency import Request, RequestRecord
from service.accounts.tokens import Caller, StaffRole

PLAYERS, NAMES = keys.PLAYERS(), keys.PLAYER_NAMES()
PLAYER_TOKENS, STAFF = keys.PLAYER_TOKENS(), keys.STAFF()

_REGISTER = Script("service", "register")
_FORGET = Script("service", "forget")


class Player(Struct):
    id: str
    name: str | None
    token_digest: str


class Staff(Struct):
    id: str
    role: StaffRole
    label: str
    created_at: str


class Accounts:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def identify(self, token_digest: str) -> Caller | None:
        player_id, staff = self._redis.send(
            STAFF, ("HGET", PLAYER_TOKENS, token_digest), ("HGET", STAFF, token_digest)
        )
        if staff:
            return Caller(json.decode(staff, type=Staff).role, token_digest)
        if player_id and (player := self.player(player_id.decode())):
            return Caller("player", token_digest, player=player.id, name=player.name)
        return None

    def was_registered_by(self, request: Request) -> bool:
        return bool(request.id and self._redis.call("EXISTS", _request_key(request)))

    def register(self, name: str, request: Request) -> tuple[str, str]:
        """Returns the player's id and token. A repeat of the request gets the same."""
        record = request.begin(subject=ids.random_id())
        token = record.token(request, "player")
        player = Player(record.subject, name, tokens.digest_of(token))
        stored = self._redis.run(
            _REGISTER,
            [PLAYERS, NAMES, PLAYER_TOKENS, _request_key(request)],
            player.id,
            json.encode(player),
            name_key(name),
            player.token_digest,
            record.to_bytes(),
            REQUEST_SECONDS if request.id else 0,
            wait=True,
        )
        if stored is None:
            raise Refused("name_taken", "A player has this name already. Choose another.")
        record = RequestRecord.matching(stored, request)
        return record.subject, record.token(request, "player")

    def player(self, player_id: str) -> Player | None:
        return self.players([player_id])[0]

    def players(self, player_ids: Sequence[str]) -> list[Player | None]:
        rows = self._redis.call("HMGET", PLAYERS, *player_ids) if player_ids else []
        return [json.decode(row, type=Player) if row else None for row in rows]

    def player_named(self, name: str) -> Player | None:
        player_id = self._redis.call("HGET", NAMES, name_key(name))
        return self.player(player_id.decode()) if player_id else None

    def forget(self, player: Player) -> None:
        """Deletes a player's name and token. The id stays, since games refer to it."""
        self._redis.run(
            _FORGET,
            [PLAYERS, NAMES, PLAYER_TOKENS],
            player.id,
            json.encode(Player(player.id, None, "")),
            name_key(player.name or ""),
            player.token_digest,
            wait=True,
        )

    def create_staff(self, role: StaffRole, label: str = "") -> tuple[Staff, str]:
        token = tokens.make(role, secrets.token_bytes(32))
        token_digest = tokens.digest_of(token)
        staff = Staff(token_digest[:12], role, label, timestamps.to_text(timestamps.now()))
        self._redis.write("HSET", STAFF, token_digest, json.encode(staff))
        return staff, token

    def staff(self) -> list[Staff]:
        rows = (json.decode(row, type=Staff) for row in self._redis.fields(STAFF).values())
        return sorted(rows, key=lambda staff: staff.created_at)

    def revoke_staff(self, id_or_token: str) -> Staff:
        for token_digest, row in self._redis.fields(STAFF).items():
            staff = json.decode(row, type=Staff)
            if id_or_token == staff.id or tokens.digest_of(id_or_token) == token_digest:
                self._redis.write("HDEL", STAFF, token_digest)
                return staff
        raise Refused("token_not_found", "There is no such token. `war token list` shows the ids.")


def _request_key(request: Request) -> str:
    return keys.REQUEST(keys.tag_of(PLAYERS), request.id)
