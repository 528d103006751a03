"""Routes for disputes, their rulings, and the journal that records them."""

from contextlib import suppress

from flask import Response
from marshmallow import ValidationError

from events.consumers import cursor as cursors
from events.errors import Damaged, NoSuchGame, Refused, Unavailable, UnknownFormat
from events.schema.ids import is_game_id
from events.schema.journal import DISPUTE_TYPES, ENTRY_TYPES, Actor
from events.schema.people import HOST
from projections import disputes
from projections.disputes import Dispute, DisputeList
from projections.game import replay
from projections.game.views import View
from service.api.http import bodies, queries, replies
from service.api.http.context import RequestContext
from service.api.http.routing import IDEMPOTENCY_KEY, Routes, respond
from service.api.http.sections import DISPUTES
from service.api.routes.replay import audit
from service.audit.receipts import Receipt
from service.games.actions import holder
from service.games.cache import Loaded
from service.limits.rate_limit import ROW_COST

routes = Routes(DISPUTES)

_STAFF = ("support", "admin")
_COMPLAINT, _RULING = bodies.Complaint(), bodies.NewRuling()


@routes.add(
    "POST",
    "/v1/games/<game>/disputes",
    replies.OneDispute,
    status=[201],
    body=bodies.Complaint,
    headers=[IDEMPOTENCY_KEY],
    refusals=[403, 404, 409, 429],
)
def open_dispute(context: RequestContext, game: str) -> Response:
    """Complain about a game.

    Takes a seat's token or its player's. A support, app or admin token must name the `seat`.
    """
    own = _own_seat(context, game)
    complaint = context.body(_COMPLAINT)
    seat, receipts = complaint.get("seat", own), complaint["receipts"]
    if seat is None:
        raise ValidationError({"seat": ["Say which seat the complaint is from."]})
    if own is None:
        _require_taken(context, game, seat, receipts)
    elif seat != own:
        raise Refused("forbidden", f"This token is for seat {own}. Leave `seat` out.")
    request = context.request(f"/v1/games/{game}/disputes", complaint)
    actor = Actor("seat", str(seat)) if context.caller.role == "game" else context.caller.actor
    dispute = context.services.disputes.open(
        game,
        seat,
        complaint.get("round"),
        complaint["claim"],
        receipts,
        actor,
        request,
        context.limiter.create,
    )
    response = respond(_shown(context, dispute), 201)
    response.headers["Location"] = f"/v1/disputes/{dispute.id}"
    return response


@routes.add(
    "GET", "/v1/games/<game>/disputes", replies.DisputesOfGame, refusals=[403, 404, 409, 429]
)
def list_disputes_of_game(context: RequestContext, game: str) -> View:
    """A game's disputes, oldest first. A seat or its player sees only their own."""
    own, services = _own_seat(context, game), context.services
    found = services.disputes.of_game(game)
    if own is None and not found:
        context.open(game)
    context.limiter.on_read(len(found) * ROW_COST)
    return {"disputes": services.disputes.views([d for d in found if own in (None, d.seat)])}


@routes.add("GET", "/v1/games/<game>/rulings", replies.Rulings, refusals=[404, 409, 429])
def list_rulings(context: RequestContext, game: str) -> View:
    """A game's rulings, oldest first. `voided` says whether the game was void after each."""
    found = context.services.disputes.rulings(game) if is_game_id(game) else []
    context.limiter.on_read(len(found) * ROW_COST)
    if not found:
        context.open(game)
    return {"rulings": found}


@routes.add("GET", "/v1/disputes", replies.DisputePage, query=queries.Disputes, roles=_STAFF)
def list_disputes(
    context: RequestContext, limit: int, status: str | None = None, cursor: str | None = None
) -> View:
    """All disputes, oldest first."""
    services = context.services
    # So that whoever has just ruled sees it. If that cannot be done, the list is as it stood.
    with suppress(Unavailable):
        services.projections.follow_journal(DisputeList.name)
    found, more = disputes.page(services.read_models.live(DisputeList.name), status, cursor, limit)
    return {"disputes": services.disputes.views(found), "next": more and cursors.wrap(more)}


@routes.add("GET", "/v1/disputes/<id>", replies.OneDispute, refusals=[403, 404, 409, 429])
def show_dispute(context: RequestContext, id: str) -> View:
    """A dispute, with its rulings and the audit on its receipts.

    Takes that seat's token or its player's, or a support, app or admin token.
    """
    if context.caller.role == "anyone":
        raise Refused("token_required", "Send the seat's token, or a support, app or admin token.")
    dispute = context.services.disputes.get(id)
    if _own_seat(context, dispute.game) not in (None, dispute.seat):
        raise Refused("forbidden", "This dispute is another seat's.")
    return _shown(context, dispute)


@routes.add(
    "POST",
    "/v1/disputes/<id>/ruling",
    replies.OneDispute,
    body=bodies.NewRuling,
    headers=[IDEMPOTENCY_KEY],
    roles=_STAFF,
    refusals=[404, 409],
)
def rule_on_dispute(context: RequestContext, id: str) -> View:
    """Rule that the game stands, or is void. A later ruling replaces this one.

    A void game counts in no standings or statistics. Its events and its record do not change.
    `reason` is for whoever complained, and `notice` for everyone with the game's id.
    """
    ruling, services = context.body(_RULING), context.services
    dispute = services.disputes.get(id)
    # A game that is lost or damaged cannot go on either.
    with suppress(Damaged, NoSuchGame):
        if ruling["outcome"] == "void" and not context.open(dispute.game).ended:
            raise Refused("game_not_ended", "Only an ended game can be void. Wait for its end.")
    request = context.request(f"/v1/disputes/{dispute.id}/ruling", ruling)
    texts = {"text": ruling["reason"], "notice": ruling.get("notice", "")}
    ruled = services.disputes.rule(dispute, ruling["outcome"], texts, context.caller.actor, request)
    return _shown(context, ruled)


@routes.add(
    "GET",
    "/v1/journal",
    replies.JournalPage,
    query=queries.Journal,
    roles=("admin", "support", "app", "feed"),
    refusals=[410],
)
def read_journal(
    context: RequestContext,
    after: int,
    limit: int,
    type: list[str],
    game: str = "",
    hash: str | None = None,
) -> View:
    """What was done to the service, and by whom.

    An admin token reads all of it, and the others only the entries about disputes. Send
    the `hash` of the entry `after`, to get 410 if a restore or a failover has lost that entry.
    """
    context.services.journal.require(after, hash)
    allowed = ENTRY_TYPES if context.caller.role == "admin" else DISPUTE_TYPES
    types = [each for each in allowed if not type or each in type]
    found = context.services.journal.page(after, limit + 1, types, game)
    return {
        "entries": found[:limit],
        "next": found[limit - 1].version if len(found) > limit else None,
    }


def _own_seat(context: RequestContext, game: str) -> int | None:
    """Returns the caller's seat in the game, or None for staff, who may act for any."""
    caller = context.caller
    if caller.finds_anyone:
        return None
    history = context.open(game)
    # A seat's own token needs no replay, and so works in a damaged game too.
    seat = history.people.tokens.get(caller.token_digest)
    if seat is None:
        seat = holder(caller, Loaded(replay.at_lobby(history), history.people))
    if seat == HOST:
        raise Refused("forbidden", "A dispute is a seat's. Send that seat's token, not the host's.")
    return seat


def _require_taken(context: RequestContext, game: str, seat: int, receipts: list[Receipt]) -> None:
    try:
        seats = replay.at_lobby(context.open(game)).state.seats
    except (Damaged, NoSuchGame):
        # This raises again unless the game is damaged, or a receipt shows that it was played.
        audit(context, game, receipts)
        return
    if seat >= len(seats) or seats[seat].joined is None:
        raise ValidationError({"seat": ["Nobody has this seat in this game."]})


def _shown(context: RequestContext, dispute: Dispute) -> View:
    """The audit is made now and never stored, so that it keeps no name that is erased later."""
    services, report = context.services, None
    with suppress(NoSuchGame, UnknownFormat):
        report = audit(context, dispute.game, services.disputes.receipts(dispute))
    return {"dispute": {**services.disputes.views([dispute])[0], "audit": report}}
