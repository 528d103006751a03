"""Registered players, and who a token is. This is primary data: no rebuild can bring it back."""

from collections.abc import Sequence
from typing import Any

from msgspec import json
from msgspec.structs import replace

from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import REQUEST_SECONDS
from events.schema import ids
from events.schema.journal import Actor
from events.schema.journal_events import PlayerTokenReplaced
from projections.game.views import View
from service.accounts import tokens
from service.accounts.directory import ACCOUNT_KEYS, PLAYERS, Directory, Player
from service.accounts.staff import Staff
from service.accounts.tokens import Caller
from service.handling.idempotency import UNKEYED, Request, RequestRecord
from service.handling.recorder import Recorder

PLAYER_TOKENS, STAFF = keys.PLAYER_TOKENS(), keys.STAFF()

_REGISTER = Script(__name__, "register")
_REPLACE = Script(__name__, "replace")
_TAKEN = {
    b"name_taken": "A player has this name already. Choose another.",
    b"external_id_taken": "A player has this id. `GET /v1/players?external_id=` finds them.",
}


class NoSuchPlayer(Refused):
    def __init__(self) -> None:
        super().__init__("player_not_found", "There is no registered player with this id.")


class Accounts:
    def __init__(self, redis: RedisClient, recorder: Recorder) -> None:
        self._redis = redis
        self._recorder = recorder
        self.directory = Directory(redis)

    def identify(self, token_digest: str) -> Caller | None:
        player_id, staff = self._redis.send(
            STAFF, ("HGET", PLAYER_TOKENS, token_digest), ("HGET", STAFF, token_digest)
        )
        if staff:
            return Caller(json.decode(staff, type=Staff).role, token_digest)
        player = self.player(player_id.decode()) if player_id else None
        # A backup that was taken while a token was replaced can point to it still.
        if player and player.token_digest == token_digest:
            return Caller("player", token_digest, player=player.id, name=player.name)
        return None

    def is_stopped(self, caller: Caller) -> bool:
        """Whether the caller's token has since been revoked, replaced or erased.

        Only a staff or player's token can be. A game's token never stops.
        """
        key = STAFF if caller.is_staff else PLAYER_TOKENS if caller.player else None
        return key is not None and not self._redis.call("HEXISTS", key, caller.token_digest)

    def has_done(self, request: Request) -> bool:
        return bool(request.id and self._redis.call("EXISTS", request.shared_key))

    def register(self, name: str, external_id: str | None, request: Request) -> tuple[str, str]:
        """Returns the player's id and token. A repeat of the request gets the same."""
        record = request.begin(subject=ids.random_id())
        token = _token(record, request)
        player = Player(record.subject, name, tokens.digest_of(token), external_id)
        # Of two players whose names were once told apart, only one holds the claim to it.
        is_taken = not external_id and self.directory.is_taken(name)
        stored = self._write(_REGISTER, request, record, player.for_scripts(), int(is_taken))
        if stored in _TAKEN:
            raise Refused(stored.decode(), _TAKEN[stored])
        record = RequestRecord.matching(stored, request)
        first = self.player(record.subject) if record.subject != player.id else None
        if first and not first.name:
            raise Refused(
                "idempotency_key_reused",
                "The player whom this Idempotency-Key registered has been erased. Use a new key.",
            )
        return record.subject, _token(record, request)

    def replace_token(self, player_id: str, caller: Caller, request: Request) -> str:
        """Returns the new token, once the journal has the change. A repeat gets the same."""
        record = request.begin(subject=player_id)
        new = tokens.digest_of(_token(record, request))
        while True:
            is_repeat, player = self.has_done(request), self.living(player_id)
            if not is_repeat:
                if caller.role == "player" and caller.token_digest != player.token_digest:
                    raise Refused("unknown_token", "This token has just been replaced.")
                self._note_replacement(player, caller.actor)
            renewed = replace(player, token_digest=new).for_scripts()
            if stored := self._write(_REPLACE, request, record, renewed, player.for_scripts()):
                return _token(RequestRecord.matching(stored, request), request)

    def stop_token(self, player_id: str, token_id: str, actor: Actor) -> None:
        """Leaves a player with no token, if they have this one."""
        while (player := self.player(player_id)) and tokens.id_of(player.token_digest) == token_id:
            self._note_replacement(player, actor)
            self._replace(player, replace(player, token_digest=""))

    def player(self, player_id: str) -> Player | None:
        return self.players([player_id])[0]

    def known(self, player_id: str) -> Player:
        """Raises NoSuchPlayer unless the player exists, erased or not."""
        if player := self.player(player_id):
            return player
        raise NoSuchPlayer

    def living(self, player_id: str) -> Player:
        """Raises NoSuchPlayer unless the player exists and has not been erased."""
        if (player := self.known(player_id)).name is None:
            raise NoSuchPlayer
        return player

    def players(self, player_ids: Sequence[str]) -> list[Player | None]:
        rows = self._redis.call("HMGET", PLAYERS, *player_ids) if player_ids else []
        return [json.decode(row, type=Player) if row else None for row in rows]

    def named(self, name: str) -> list[Player]:
        return [p for p in self.players(self.directory.named(name)) if p and p.name]

    def with_external_id(self, external_id: str) -> Player | None:
        player_id = self._redis.text("HGET", keys.EXTERNAL_IDS(), external_id)
        return self.player(player_id) if player_id else None

    def add_external_ids(self, games: Sequence[View]) -> None:
        """Gives each seat the `external_id` of the player who has taken it, or is expected to."""
        seats = [seat for game in games for seat in game["seats"]]
        players = self.players([seat["player"] or seat["reserved"] or "" for seat in seats])
        for seat, player in zip(seats, players, strict=True):
            seat["external_id"] = player and player.external_id

    def forget(self, player_id: str) -> None:
        """Deletes a player's name, external id and token. The id stays, since games refer to it."""
        self.directory.complete()
        while (player := self.player(player_id)) and player.name is not None:
            self._replace(player, Player(player.id, None, ""))

    def _note_replacement(self, player: Player, actor: Actor) -> None:
        old = tokens.id_of(player.token_digest)
        self._recorder.record(PlayerTokenReplaced(player.id, old), actor)

    def _replace(self, old: Player, new: Player) -> None:
        """Replaces the account, unless it is no longer as `old` has it."""
        self._write(_REPLACE, UNKEYED, UNKEYED.begin(old.id), new.for_scripts(), old.for_scripts())

    def _write(self, script: Script, request: Request, record: RequestRecord, *rest: Any) -> Any:
        every_key = [*ACCOUNT_KEYS, request.shared_key]
        seconds = REQUEST_SECONDS if request.id else 0
        return self._redis.run(script, every_key, record.to_bytes(), seconds, *rest, wait=True)


def _token(record: RequestRecord, request: Request) -> str:
    return tokens.make("player", record.secret(request))
