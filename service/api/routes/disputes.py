"""Routes for disputes, their rulings, and the journal that records them."""

from contextlib import suppress
from typing import TypedDict

from marshmallow import ValidationError, fields

from events.consumers import cursor as cursors
from events.consumers.journal_source import JournalCursor, JournalSource
from events.errors import Damaged, NoSuchGame, Refused, Unavailable, UnknownFormat
from events.journal import Journal, salted
from events.schema import options
from events.schema.ids import RANDOM_ID, exact_id, is_game_id, random_id
from events.schema.journal import DISPUTE_TYPES, ENTRY_TYPES, Actor, JournalEntry
from events.schema.options import MAX_SEATS
from events.schema.people import HOST
from projections import disputes as dispute_list
from projections.disputes import Dispute, DisputeList
from projections.engine.runner import Runner
from projections.game import replay
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Reply, Routes
from service.api.http.schemas import Body, Query
from service.api.routes.audit import MAX_RECEIPTS, GivenReceipt
from service.audit.audit import Audit
from service.audit.receipts import Receipt
from service.disputes.auditor import Auditor
from service.disputes.decider import Open, Rule
from service.disputes.disputes import Disputes, ListedDispute, PublicRuling, to_keep
from service.games.actions import holder
from service.games.cache import Loaded
from service.limits.rate_limit import ROW_COST

routes = Routes("Disputes")

_STAFF = ("support", "admin")


class Complaint(Body):
    examples = {
        "own": ("With a seat's token", {"claim": "My ace lost to a king.", "round": 1}),
        "for_a_seat": (
            "With a support, app or admin token",
            {"claim": "By phone: they say that they never resigned.", "seat": 0},
        ),
    }

    claim = typed.prose(required=True)
    round = typed.whole(0, options.MAX_ROUNDS)
    receipts = typed.Few(fields.Nested(GivenReceipt), 0, MAX_RECEIPTS, load_default=list)
    seat = typed.whole(
        0, MAX_SEATS - 1, metadata={"description": "With a support, app or admin token."}
    )


class NewRuling(Body):
    examples = {
        "stands": ("The result stands", {"outcome": "stands", "reason": "Aces were low."}),
        "void": (
            "An ended game is void",
            {
                "outcome": "void",
                "reason": "You were right.",
                "notice": "One person had both seats.",
            },
        ),
    }

    outcome = typed.choice(("stands", "void"), required=True)
    reason = typed.prose(required=True)
    notice = typed.prose()


class DisputesQuery(Query):
    status = typed.choice(dispute_list.STATUSES)
    cursor = typed.position(dispute_list.POSITION)
    limit = typed.page_size(50)


class JournalQuery(Query):
    after = typed.count(load_default=0)
    hash = typed.sha256()
    limit = typed.page_size()
    type = fields.List(typed.choice(ENTRY_TYPES), load_default=list)
    game = typed.matching(f"[0-9]{{1,4}}-{RANDOM_ID}", "a game's id", exact_id)


class DisputeView(ListedDispute):
    audit: Audit | None


OneDispute = TypedDict("OneDispute", {"dispute": DisputeView})
Rulings = TypedDict("Rulings", {"rulings": list[PublicRuling]})
DisputesOfGame = TypedDict("DisputesOfGame", {"disputes": list[ListedDispute]})
DisputePage = TypedDict("DisputePage", {"disputes": list[ListedDispute], "next": str | None})
JournalPage = TypedDict("JournalPage", {"entries": list[JournalEntry], "next": int | None})


@routes.add(
    "POST",
    "/v1/games/<game>/disputes",
    status=[201],
    body=Complaint,
    idempotent=True,
    refusals=[403, 404, 409, 429],
)
def open_dispute(
    context: RequestContext, auditor: Auditor, disputes: Disputes, game: str
) -> Reply[OneDispute]:
    """Complain about a game.

    Takes a seat's token or its player's. A support, app or admin token must name the `seat`.
    """
    own = _own_seat(context, game)
    complaint = context.body()
    seat, receipts = complaint.get("seat", own), complaint["receipts"]
    if seat is None:
        raise ValidationError({"seat": ["Say which seat the complaint is from."]})
    if own is None:
        _require_taken(context, auditor, game, seat, receipts)
    elif seat != own:
        raise Refused("forbidden", f"This token is for seat {own}. Leave `seat` out.")
    _require_played(context, game, complaint.get("round", 0), receipts)
    request = context.request(f"/v1/games/{game}/disputes", complaint)
    actor = Actor("seat", str(seat)) if context.caller.role == "game" else context.caller.actor
    round, claim = complaint.get("round"), salted(complaint["claim"])
    command = Open(random_id(), game, seat, round, claim, to_keep(receipts), actor)
    dispute = disputes.open(command, request, context.limiter.create)
    location = {"Location": f"/v1/disputes/{dispute.id}"}
    return Reply(_shown(context, disputes, auditor, dispute), 201, location)


@routes.add("GET", "/v1/games/<game>/disputes", refusals=[403, 404, 409, 429])
def list_disputes_of_game(context: RequestContext, disputes: Disputes, game: str) -> DisputesOfGame:
    """A game's disputes, oldest first. A seat or its player sees only their own."""
    own = _own_seat(context, game)
    found = disputes.of_games([game])
    if own is None and not found:
        context.open(game)
    context.limiter.on_read(len(found) * ROW_COST)
    return {"disputes": disputes.views([d for d in found if own in (None, d.seat)])}


@routes.add("GET", "/v1/games/<game>/rulings", refusals=[404, 409, 429])
def list_rulings(context: RequestContext, disputes: Disputes, game: str) -> Rulings:
    """A game's rulings, oldest first. `voided` says whether the game was void after each."""
    found = disputes.rulings(game) if is_game_id(game) else []
    context.limiter.on_read(len(found) * ROW_COST)
    if not found:
        context.open(game)
    return {"rulings": found}


@routes.add("GET", "/v1/disputes", query=DisputesQuery, roles=_STAFF)
def list_disputes(
    projections: Runner,
    disputes: Disputes,
    limit: int,
    status: str | None = None,
    cursor: str | None = None,
) -> DisputePage:
    """All disputes, oldest first."""
    # So that whoever has just ruled sees it. If that cannot be done, the list is as it stood.
    with suppress(Unavailable):
        projections.follow_journal(DisputeList.name)
    model = projections.models.live(DisputeList.name)
    found, more = dispute_list.page(model, status, cursor, limit)
    return {"disputes": disputes.views(found), "next": more and cursors.wrap(more)}


@routes.add("GET", "/v1/disputes/<id>", refusals=[403, 404, 409, 429])
def show_dispute(
    context: RequestContext, disputes: Disputes, auditor: Auditor, id: str
) -> OneDispute:
    """A dispute, with its rulings and the audit on its receipts.

    Takes that seat's token or its player's, or a support, app or admin token.
    """
    if context.caller.role == "anyone":
        raise Refused("token_required", "Send the seat's token, or a support, app or admin token.")
    dispute = disputes.get(id)
    if _own_seat(context, dispute.game) not in (None, dispute.seat):
        raise Refused("forbidden", "This dispute is another seat's.")
    return _shown(context, disputes, auditor, dispute)


@routes.add(
    "POST",
    "/v1/disputes/<id>/ruling",
    body=NewRuling,
    idempotent=True,
    roles=_STAFF,
    refusals=[404, 409],
)
def rule_on_dispute(
    context: RequestContext, disputes: Disputes, auditor: Auditor, id: str
) -> OneDispute:
    """Rule that the game stands, or is void. A later ruling replaces this one.

    A void game counts in no standings or statistics. Its events and its record do not change.
    `reason` is for whoever complained, and `notice` for everyone with the game's id.
    """
    ruling = context.body()
    dispute = disputes.get(id)
    # A game that is lost or damaged cannot go on either.
    with suppress(Damaged, NoSuchGame):
        if ruling["outcome"] == "void" and not context.open(dispute.game).ended:
            raise Refused("game_not_ended", "Only an ended game can be void. Wait for its end.")
    request = context.request(f"/v1/disputes/{dispute.id}/ruling", ruling)
    reason, notice = salted(ruling["reason"]), salted(ruling.get("notice", ""))
    command = Rule(dispute.id, ruling["outcome"], reason, notice, context.caller.actor)
    disputes.rule(dispute.game, command, request)
    return _shown(context, disputes, auditor, disputes.get(id))


@routes.add(
    "GET",
    "/v1/journal",
    query=JournalQuery,
    roles=("admin", "support", "app", "feed"),
    refusals=[410],
)
def read_journal(
    context: RequestContext,
    journal: Journal,
    after: int,
    limit: int,
    type: list[str],
    game: str = "",
    hash: str = "",
) -> JournalPage:
    """What was done to the service, and by whom.

    An admin token reads all of it, and the others only the entries about disputes. Send
    the `hash` of the entry `after`, to get 410 if a restore or a failover has lost that entry.
    """
    allowed = ENTRY_TYPES if context.caller.role == "admin" else DISPUTE_TYPES
    types = [each for each in allowed if not type or each in type]
    page = JournalSource(journal, game).read(JournalCursor(after, hash), limit, types)
    return {"entries": page.entries, "next": page.cursor.version if page.more else None}


def _own_seat(context: RequestContext, game: str) -> int | None:
    """Returns the caller's seat in the game, or None for staff, who may act for any seat."""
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


def _require_taken(
    context: RequestContext, auditor: Auditor, game: str, seat: int, receipts: list[Receipt]
) -> None:
    try:
        seats = replay.at_lobby(context.open(game)).state.seats
    except (Damaged, NoSuchGame):
        # This raises again unless the game is damaged, or a receipt shows that it was played.
        auditor.audit(game, receipts, context.limiter)
        return
    if seat >= len(seats) or seats[seat].joined is None:
        raise ValidationError({"seat": ["Nobody has this seat in this game."]})


def _require_played(
    context: RequestContext, game: str, round: int, receipts: list[Receipt]
) -> None:
    """Any round may be named if the service has lost the game, or events that a receipt is for."""
    with suppress(Damaged, NoSuchGame, UnknownFormat):
        history = context.open(game)
        if not round or any(receipt.version > history.version for receipt in receipts):
            return
        if round > (last := replay.current(history).state.round):
            problem = f"There is no round {round:,}. This game goes up to round {last:,}."
            raise ValidationError({"round": [problem]})


def _shown(
    context: RequestContext, disputes: Disputes, auditor: Auditor, dispute: Dispute
) -> OneDispute:
    """Adds a fresh audit. A stored audit would keep names that are erased later."""
    report = None
    with suppress(NoSuchGame, UnknownFormat):
        report = auditor.audit(dispute.game, disputes.receipts(dispute), context.limiter)
    return {"dispute": {**disputes.views([dispute])[0], "audit": report}}
