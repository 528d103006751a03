"""Routes that check a game, and give the keys that receipts are signed with."""

from typing import Any, TypedDict

from marshmallow import fields, post_load, pre_load

from events.redis.keyring import Keyring
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.schemas import Body
from service.audit.audit import Audit
from service.audit.receipts import Receipt
from service.disputes.auditor import Auditor

routes = Routes("Replay and evidence")

_REFUSALS = (404, 409, 429)
MAX_RECEIPTS = 1000
MAX_EVIDENCE_BYTES = 1024 * 1024
"""Larger than other bodies, since a player may send the whole reply to a long action."""


class GivenReceipt(Body):
    game = typed.text(required=True)
    version = typed.whole(-typed.LARGEST, typed.LARGEST, required=True)
    hash = typed.text(required=True)
    key = typed.text(required=True)
    signature = typed.text(required=True)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> Receipt:
        return Receipt(**data)


class Evidence(Body):
    examples = {
        "no_receipts": ("Put the receipts that a player kept in the list", {"receipts": []})
    }

    receipts = typed.Few(fields.Nested(GivenReceipt), 0, MAX_RECEIPTS, load_default=list)

    @pre_load
    def find_receipts(self, data: Any, **_: Any) -> Any:
        """Takes what a player has kept, as it is: a receipt, a reply that holds one, or a list."""

        def inside(item: Any) -> Any:
            return item["receipt"] if isinstance(item, dict) and "receipt" in item else item

        if isinstance(data, dict) and data.keys() & {"receipt", "signature"}:
            data = [data]
        return {"receipts": list(map(inside, data))} if isinstance(data, list) else data


Key = TypedDict("Key", {"key": str, "current": bool})
Keys = TypedDict("Keys", {"keys": list[Key]})


@routes.add("GET", "/v1/games/<game>/audit", refusals=_REFUSALS)
def audit_game(context: RequestContext, auditor: Auditor, game: str) -> Audit:
    """Check the stored history against the seed and the rules."""
    return auditor.audit(game, [], context.limiter)


@routes.add(
    "POST",
    "/v1/games/<game>/audit",
    body=Evidence,
    body_required=False,
    max_body=MAX_EVIDENCE_BYTES,
    refusals=_REFUSALS,
)
def audit_with_receipts(context: RequestContext, auditor: Auditor, game: str) -> Audit:
    """The same, and against receipts that a player kept.

    The body may also be one receipt, a list of them, or a whole reply that holds one.
    """
    return auditor.audit(game, context.body()["receipts"], context.limiter)


@routes.add("GET", "/v1/keys")
def list_keys(keyring: Keyring) -> Keys:
    """The public keys that receipts are signed with, now and earlier."""
    current = keyring.current()
    return {"keys": [{"key": key, "current": key == current} for key in keyring.all()]}
