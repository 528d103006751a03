"""Registered players, and who a token is. This is primary data: no rebuild can bring it back."""

from collections.abc import Sequence

from msgspec import Struct, json

from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema import ids
from events.schema.names import name_key
from events.store.event_store import REQUEST_SECONDS
from service.accounts import tokens
from service.accounts.idempotency import Request, RequestRecord
from service.accounts.staff import Staff
from service.accounts.tokens import Caller

PLAYERS, NAMES = keys.PLAYERS(), keys.PLAYER_NAMES()
PLAYER_TOKENS, STAFF = keys.PLAYER_TOKENS(), keys.STAFF()

_REGISTER = Script("service", "register")
_FORGET = Script("service", "forget")


class Player(Struct):
    id: str
    name: str | None
    token_digest: str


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


def _request_key(request: Request) -> str:
    return keys.REQUEST(keys.tag_of(PLAYERS), request.id)
