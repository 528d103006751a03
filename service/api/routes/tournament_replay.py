"""Routes that show one tournament: at any point, event by event, as one file, and audited."""

from collections.abc import Callable
from functools import partial
from typing import TypedDict

from flask import Response

from events.redis.keys import TOURNAMENTS
from events.schema.tournament_events import RECORD_FORMAT
from events.store.event_store import PAGE
from service.api.http.context import RequestContext
from service.api.http.routing import LAST_EVENT_ID, SSE, Reply, Routes, event_stream, preferred
from service.api.routes.audit import MAX_EVIDENCE_BYTES, Evidence
from service.api.routes.replay import EventsQuery, PointQuery, last_event_id
from service.api.routes.tournaments import ShownTournament, shown
from service.audit.receipts import Receipt, Signer
from service.limits.rate_limit import RECEIPT_COST, RateLimiter
from service.live import viewer
from service.live.hub import WORTH_SHARING, Hub
from service.tournaments.audit import TournamentAudit
from service.tournaments.auditor import TournamentAuditor
from service.tournaments.views import TournamentEventView, TournamentViews

routes = Routes("Tournaments")

_PATH, _REFUSALS = "/v1/tournaments/<tournament>", (404, 409, 429)


class TournamentEventPage(TypedDict):
    events: list[TournamentEventView]
    next: int | None
    receipt: Receipt


class TournamentRecord(TypedDict):
    format: int
    events: list[TournamentEventView]
    receipt: Receipt


@routes.add("GET", _PATH, query=PointQuery, refusals=_REFUSALS)
def show_tournament(
    context: RequestContext,
    tournament_views: TournamentViews,
    signer: Signer,
    tournament: str,
    version: int | None = None,
    at: int | None = None,
) -> ShownTournament:
    """The tournament now, or as it stood at a version or a time.

    Its receipts have the tournament's id as their `game`.
    """
    state = tournament_views.state(tournament, context.limiter.on_read, version, at)
    return shown(context, tournament_views, signer, state)


@routes.add(
    "GET",
    f"{_PATH}/events",
    status=[200, 204],
    query=EventsQuery,
    headers=[LAST_EVENT_ID],
    media=[SSE],
    refusals=_REFUSALS,
)
def list_tournament_events(
    context: RequestContext,
    hub: Hub,
    tournament_views: TournamentViews,
    signer: Signer,
    tournament: str,
    after: int,
    limit: int,
) -> TournamentEventPage | Response:
    """The tournament's events, in pages or live, like a game's."""
    views, on_read = tournament_views, context.limiter.on_read
    state = views.state(tournament, on_read)
    if preferred(context, SSE) == SSE:
        after = last_event_id(context, after)
        if state.result and after >= state.version:
            return Response(status=204)
        read = partial(_batch, views, signer, context.new_limiter, tournament)
        return event_stream(context, viewer.follow(hub, tournament, TOURNAMENTS, after, read))
    until = min(after + limit, state.version)
    events = list(views.events(views.store.events(tournament, after, until, on_read)))
    version, hash = (until, events[-1]["hash"]) if events else (state.version, state.hash)
    return {
        "events": events,
        "next": version if version < state.version else None,
        "receipt": signer.sign(tournament, version, hash),
    }


@routes.add("GET", f"{_PATH}/record", refusals=_REFUSALS)
def download_tournament_record(
    context: RequestContext, tournament_views: TournamentViews, signer: Signer, tournament: str
) -> Reply[TournamentRecord]:
    """One file that `war verify` checks with no server."""
    views, on_read = tournament_views, context.limiter.on_read
    state = views.state(tournament, on_read)
    record: TournamentRecord = {
        "format": RECORD_FORMAT,
        "events": list(views.events(views.store.events(tournament, 0, state.version, on_read))),
        "receipt": signer.sign(tournament, state.version, state.hash),
    }
    saved_as = f'attachment; filename="war-tournament-{tournament}.json"'
    return Reply(record, 200, {"Content-Disposition": saved_as})


@routes.add("GET", f"{_PATH}/audit", refusals=_REFUSALS)
def audit_tournament(
    context: RequestContext, tournament_auditor: TournamentAuditor, tournament: str
) -> TournamentAudit:
    """Work out the draw, the pairings and the places again, and check each result by its game."""
    return tournament_auditor.audit(tournament, [], context.limiter.on_read)


@routes.add(
    "POST",
    f"{_PATH}/audit",
    body=Evidence,
    body_required=False,
    max_body=MAX_EVIDENCE_BYTES,
    refusals=_REFUSALS,
)
def audit_tournament_with_receipts(
    context: RequestContext, tournament_auditor: TournamentAuditor, tournament: str
) -> TournamentAudit:
    """The same, and against receipts that someone kept."""
    receipts = context.body()["receipts"]
    context.limiter.on_read(len(receipts) * RECEIPT_COST)
    return tournament_auditor.audit(tournament, receipts, context.limiter.on_read)


def _batch(
    views: TournamentViews, signer: Signer, limiter: Callable[[], RateLimiter], id: str, after: int
) -> viewer.Batch:
    state = views.repository(id).current()
    if (behind := min(state.version - after, PAGE)) >= WORTH_SHARING:
        limiter().replay(behind)
    events = list(views.events(views.store.events(id, after, after + behind)))
    return viewer.batch(signer, id, events, after + PAGE >= state.version, bool(state.result))
