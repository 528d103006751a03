"""What a token looks like. Only its digest is ever stored."""

import re
from typing import Literal

from msgspec import Struct

from events.schema.digests import digest
from events.schema.ids import RANDOM_ID, is_game_id
from events.schema.journal import Actor

StaffRole = Literal["admin", "support", "app", "feed"]
Role = Literal["anyone", "game", "organiser", "player"] | StaffRole
"""A `game` token is a host's or a seat's, and an `organiser` token a tournament's."""


class Caller(Struct, frozen=True):
    role: Role
    token_digest: str = ""
    player: str | None = None
    name: str | None = None

    @property
    def actor(self) -> Actor:
        """A player or a staff token, as the journal names them."""
        return Actor(self.role, self.player or id_of(self.token_digest))

    @property
    def is_staff(self) -> bool:
        return self.role in ("admin", "support", "app", "feed")

    @property
    def finds_anyone(self) -> bool:
        """Whether it may find any game or player, see external ids, and dispute for any seat."""
        return self.role in ("admin", "support", "app")


ANYONE = Caller("anyone")

digest_of = digest
"""Returns a token as it is stored."""


def make(scope: str, secret: bytes) -> str:
    """Returns a token. Its scope, a role or a stream's id, says where to look it up."""
    return f"war_{scope}_{secret[:20].hex()}"


def id_of(token_digest: str) -> str:
    """Returns what a staff token is known by. It cannot be used in the token's place."""
    return token_digest[:12]


def game_of(token: str) -> str | None:
    scope = token.removeprefix("war_").partition("_")[0]
    return scope if is_game_id(scope) else None


def tournament_of(token: str) -> str | None:
    scope = token.removeprefix("war_").partition("_")[0]
    return scope if re.fullmatch(RANDOM_ID, scope) else None
