"""Routes that show one game: at any point, event by event, and as one file."""

from functools import partial
from typing import Any, TypedDict

from flask import Response
from marshmallow import ValidationError, validates_schema

from events.games.store import GameStore
from events.schema.ids import partition_of
from projections.game import moments, replay
from projections.game.views import EventView, event_view
from projections.game.waypoints import Waypoints
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import JSON, LAST_EVENT_ID, SSE, Routes, event_stream, preferred, raw
from service.api.http.schemas import Query
from service.api.routes.games import Shown, shown
from service.audit import record
from service.audit.narration import narrate
from service.audit.receipts import Receipt, Signer
from service.disputes.disputes import Disputes
from service.limits.rate_limit import LARGE_READ
from service.live import viewer
from service.live.hub import Hub

routes = Routes("Replay and evidence")

_WAYPOINTS = Waypoints()
_REFUSALS = (404, 409, 429)


class PointQuery(Query):
    version = typed.count()
    at = typed.time()

    @validates_schema
    def at_most_one(self, data: dict[str, Any], **_: Any) -> None:
        if len(data) > 1:
            raise ValidationError(f"Give only one of `{'` and `'.join(data)}`.", list(data)[-1])


class MomentQuery(PointQuery):
    round = typed.count()


class EventsQuery(Query):
    after = typed.count(load_default=0)
    limit = typed.page_size()


EventPage = TypedDict(
    "EventPage", {"events": list[EventView], "next": int | None, "receipt": Receipt}
)
Round = TypedDict("Round", {"round": int, "account": list[str], "events": list[EventView]})
Record = TypedDict("Record", {"format": int, "events": list[EventView], "receipt": Receipt})


@routes.add("GET", "/v1/games/<game>", query=MomentQuery, refusals=_REFUSALS)
def show_game(
    context: RequestContext,
    disputes: Disputes,
    signer: Signer,
    game: str,
    version: int | None = None,
    round: int | None = None,
    at: int | None = None,
) -> Shown:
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
    voided = history.ended and disputes.is_void(game)
    return shown(signer, state, history.people, context.sees_secrets(history), voided)


@routes.add(
    "GET",
    "/v1/games/<game>/events",
    status=[200, 204],
    query=EventsQuery,
    headers=[LAST_EVENT_ID],
    media=[SSE],
    refusals=_REFUSALS,
)
def list_events(
    context: RequestContext,
    hub: Hub,
    games: GameStore,
    signer: Signer,
    game: str,
    after: int,
    limit: int,
) -> EventPage | Response:
    """The game's events, in pages or live.

    With `Accept: text/event-stream` they come as they happen, with a `receipt` message after each
    batch, until the game ends. 204 tells a viewer who has seen the end not to reconnect.
    """
    history = context.open(game)
    if preferred(context, SSE) == SSE:
        after = last_event_id(context, after)
        if history.ended and after >= history.version:
            return Response(status=204)
        if history.version - after >= LARGE_READ:
            # A stream cannot be refused once it has begun. Its pages are charged as they are sent.
            context.limiter.require_allowance()
        admin = context.caller.role == "admin" and context.sees_secrets(history)
        read = partial(viewer.read_game, games, signer, context.new_limiter, game, admin)
        stream = viewer.follow(hub, game, partition_of(game), after, read, admin)
        return event_stream(context, stream)
    events, secrets = list(history.events(after, after + limit)), context.sees_secrets(history)
    last = events[-1] if events else history.head
    return {
        "events": [event_view(event, history.people, secrets) for event in events],
        "next": last.version if last.version < history.version else None,
        "receipt": signer.sign(game, last.version, last.hash),
    }


@routes.add("GET", "/v1/games/<game>/rounds/<int(max=1000000000):number>", refusals=_REFUSALS)
def tell_round(context: RequestContext, game: str, number: int) -> Round:
    """The account of a round: who laid what, and which rule decided.

    Round 0 is all that happened up to the deal.
    """
    history = context.open(game)
    waypoint = _WAYPOINTS.before_round(history, number)
    skipped = waypoint.version if waypoint else 0
    versions = moments.versions_to_tell(history.event, history.version, number, skipped)
    context.limiter.replay(versions[-1] - skipped)
    before = _WAYPOINTS.replay(history, waypoint, versions[0] - 1)
    events = list(history.events(versions[0] - 1, versions[-1]))
    secrets = context.sees_secrets(history)
    return {
        "round": number,
        "account": narrate(before, events, history.people, secrets),
        "events": [event_view(event, history.people, secrets) for event in events],
    }


@routes.add("GET", "/v1/games/<game>/record", refusals=_REFUSALS)
def download_record(context: RequestContext, signer: Signer, game: str) -> Record | Response:
    """One file that `war verify` checks with no server."""
    history = context.open(game)
    context.limiter.replay(history.version)
    # Built whole before it is sent, so that a failure is a refusal and not a file cut short.
    pieces = list(record.write(history, context.sees_secrets(history), signer))
    return raw(pieces, JSON, {"Content-Disposition": f'attachment; filename="war-{game}.json"'})


def last_event_id(context: RequestContext, otherwise: int) -> int:
    text = context.http.headers.get("Last-Event-ID", "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise ValidationError({"Last-Event-ID": ["Must be the version of the last event seen."]})
    return int(text) if text else otherwise
