"""Routes that show one game: at any point, event by event, and as evidence."""

from collections.abc import Sequence

from flask import Response
from marshmallow import ValidationError

from events.errors import Damaged, NoSuchGame
from events.schema.ids import is_game_id
from projections.game import moments, replay
from projections.game.views import View, event_view
from projections.game.waypoints import Waypoints
from service.api.http import bodies, queries, replies
from service.api.http.context import RequestContext
from service.api.http.routing import JSON, LAST_EVENT_ID, SSE, Routes, event_stream, preferred, raw
from service.api.http.sections import EVIDENCE
from service.api.routes.games import shown
from service.audit import record
from service.audit.audit import audit_lost, audit_stored
from service.audit.narration import narrate
from service.audit.receipts import Receipt
from service.limits.rate_limit import LARGE_READ, RECEIPT_COST
from service.live.viewer import follow_game

routes = Routes(EVIDENCE)

_EVIDENCE = bodies.Evidence()
_WAYPOINTS = Waypoints()
_REFUSALS = (404, 409, 429)
_A_KEPT_REPLY = 1024 * 1024
"""The reply to a long action, with its page of events, is larger than other bodies may be."""


@routes.add("GET", "/v1/games/<game>", replies.Shown, query=queries.Moment, refusals=_REFUSALS)
def show_game(
    context: RequestContext,
    game: str,
    version: int | None = None,
    round: int | None = None,
    at: int | None = None,
) -> View:
    """The game now, or as it stood at a version, after a round or at a time."""
    history = context.open(game)
    if round is not None:
        version = moments.version_after_round(history.event, history.version, round)
    elif at is not None:
        version = moments.version_at_time(history.event, history.version, at)
    if version is not None:
        context.limiter.replay(version if version <= history.version else 0)
    elif history.is_archived:
        context.limiter.replay(history.version)
    state = replay.current(history) if version is None else replay.at_version(history, version)
    voided = history.ended and context.services.disputes.is_void(game)
    return shown(context, state, history.people, context.sees_secrets(history), voided)


@routes.add(
    "GET",
    "/v1/games/<game>/events",
    replies.EventPage,
    status=[200, 204],
    query=queries.Events,
    headers=[LAST_EVENT_ID],
    media=[SSE],
    refusals=_REFUSALS,
)
def list_events(context: RequestContext, game: str, after: int, limit: int) -> View | Response:
    """The game's events, in pages or live.

    With `Accept: text/event-stream` they come as they happen, with a `receipt` message after each
    batch, until the game ends. 204 tells a viewer who has seen the end not to reconnect.
    """
    services = context.services
    history = context.open(game)
    if preferred(context, SSE) == SSE:
        after = _last_event_id(context, after)
        if history.ended and after >= history.version:
            return Response(status=204)
        if history.version - after >= LARGE_READ:
            # Refused now if at all. Its pages are paid for as they are sent.
            context.limiter.require_allowance()
        admin = context.caller.role == "admin" and context.sees_secrets(history)
        stream = follow_game(
            services.hub,
            services.games,
            services.signer,
            game,
            after,
            admin,
            context.new_limiter,
        )
        return event_stream(context, stream)
    events, secrets = list(history.events(after, after + limit)), context.sees_secrets(history)
    last = events[-1] if events else history.head
    return {
        "events": [event_view(event, history.people, secrets) for event in events],
        "next": last.version if last.version < history.version else None,
        "receipt": services.signer.sign(game, last.version, last.hash),
    }


@routes.add(
    "GET", "/v1/games/<game>/rounds/<int(max=1000000000):number>", replies.Round, refusals=_REFUSALS
)
def tell_round(context: RequestContext, game: str, number: int) -> View:
    """The account of a round: who laid what, and which rule decided.

    Round 0 is all that happened up to the deal.
    """
    history = context.open(game)
    waypoint = _WAYPOINTS.before_round(history, number)
    skipped = waypoint.version if waypoint else 0
    versions = moments.versions_to_tell(history.event, history.version, number, skipped)
    context.limiter.replay(versions[-1] - skipped)
    before = _WAYPOINTS.replay(history, waypoint, versions[0] - 1)
    events, secrets = (
        list(history.events(versions[0] - 1, versions[-1])),
        context.sees_secrets(history),
    )
    return {
        "round": number,
        "account": narrate(before, events, history.people, secrets),
        "events": [event_view(event, history.people, secrets) for event in events],
    }


@routes.add("GET", "/v1/games/<game>/record", replies.Record, refusals=_REFUSALS)
def download_record(context: RequestContext, game: str) -> Response:
    """One file that `war verify` checks with no server."""
    history = context.open(game)
    context.limiter.replay(history.version)
    # Whole before it is sent, so that a failure is a refusal and not a file cut short.
    pieces = list(record.write(history, context.sees_secrets(history), context.services.signer))
    response = raw(pieces, JSON)
    response.headers["Content-Disposition"] = f'attachment; filename="war-{game}.json"'
    return response


@routes.add("GET", "/v1/games/<game>/audit", replies.Audit, refusals=_REFUSALS)
def audit_game(context: RequestContext, game: str) -> View:
    """Check the stored history against the seed and the rules."""
    return audit(context, game, [])


@routes.add(
    "POST",
    "/v1/games/<game>/audit",
    replies.Audit,
    body=bodies.Evidence,
    body_required=False,
    max_body=_A_KEPT_REPLY,
    refusals=_REFUSALS,
)
def audit_with_receipts(context: RequestContext, game: str) -> View:
    """The same, and against receipts that a player kept.

    The body may also be one receipt, a list of them, or a whole reply that holds one.
    """
    return audit(context, game, context.body(_EVIDENCE, optional=True)["receipts"])


@routes.add("GET", "/v1/keys", replies.Keys)
def list_keys(context: RequestContext) -> View:
    """The public keys that receipts are signed with, now and earlier."""
    keyring = context.services.keyring
    current = keyring.current()
    return {"keys": [{"key": key, "current": key == current} for key in keyring.all()]}


def audit(context: RequestContext, game: str, receipts: Sequence[Receipt]) -> View:
    context.limiter.on_read(len(receipts) * RECEIPT_COST)
    keys, is_void = context.services.keyring.all(), context.services.disputes.is_void
    try:
        history = context.open(game)
    except (Damaged, NoSuchGame) as loss:
        report = audit_lost(game, loss, receipts, keys, is_game_id(game) and is_void(game))
    else:
        context.limiter.replay(history.version)
        report = audit_stored(history, receipts, keys, is_void(game), context.limiter.on_read)
    if report["verdict"] == "failed":
        # A replaced primary lacks the newest events, which would look like fraud.
        context.services.redis.require_no_failover()
    return report


def _last_event_id(context: RequestContext, otherwise: int) -> int:
    text = context.http.headers.get("Last-Event-ID", "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise ValidationError({"Last-Event-ID": ["Must be the version of the last event seen."]})
    return int(text) if text else otherwise
