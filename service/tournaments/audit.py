"""A tournament's audit: its chain, its draw, its pairings and places, and the verdict in words."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypedDict

from events.schema import tournament_events as events
from events.schema.tournament_events import Place
from projections.game.views import View
from service.audit import evidence
from service.audit.findings import Check, Findings
from service.audit.links import Links
from service.audit.receipts import Receipt
from service.audit.record import Record
from service.audit.report import CheckView, Report, Verdict, check_views
from service.audit.signature import check_signature
from service.tournaments.referee import CLOCKS_DIFFER, Games, Referee

_HEADLINES: dict[Verdict, str] = {
    "verified": "The tournament followed its committed draw and the rules.",
    "consistent": "The tournament is not over. All that can be checked so far holds.",
    "failed": "This history of the tournament does not hold.",
}


class Intervention(TypedDict):
    """A match that was not decided by its cards alone."""

    version: int
    match: int
    reason: str
    game: str | None
    detail: str


class TournamentAudit(Report):
    tournament: str
    version: int
    places: list[Place]
    forfeits: list[Intervention]
    voids: list[Intervention]
    receipts: list[evidence.Weighed]


class Outside(NamedTuple):
    """What an audit knows besides the tournament's own events."""

    games: Games
    receipts: Sequence[Receipt] = ()
    whose: evidence.Whose = lambda signer: None
    signed: str | None = None
    """For a record: what is known of its signature, in words."""
    voided_at: Callable[[str], int | None] | None = None
    """Gives the time of the first ruling that voided a game. Only the journal knows it."""


def audit_record(
    record: Record, receipts: Sequence[Receipt], key: str | None, games: Games
) -> TournamentAudit:
    findings = Findings()
    signed, whose = check_signature(record, "tournament", key, findings)
    return audit(
        record.receipt.game, record.events, Outside(games, receipts, whose, signed), findings
    )


def audit(id: str, views: Iterable[View], outside: Outside, findings: Findings) -> TournamentAudit:
    """`findings` may already hold faults, such as in a record's signature."""
    links, referee = Links(id, findings, "tournament"), Referee(findings, outside.games)
    links.hashes = dict.fromkeys(receipt.version for receipt in outside.receipts)
    for version, view in enumerate(views, 1):
        links.follow(version, view)
        referee.follow(version, view)
    referee.finish(length := links.length)
    if outside.voided_at:
        _check_voids(referee, outside.voided_at, findings)
    weighed = evidence.weigh(outside.receipts, outside.whose, links)

    result = referee.state.result if referee.state and not findings else None
    verdict: Verdict = "failed" if findings else "verified" if result else "consistent"
    first = min(findings.values(), default=None)
    told = [_intervention(*each) for each in referee.interventions]
    checks = _checks(findings, referee, length, weighed, outside.signed)
    summary = [_HEADLINES[verdict], *([first.detail] if first else [])]
    if result and result.reason != "finished":
        summary.append(f"Its organiser {result.reason} it.")
    if referee.removed:
        summary.append(f"Its organiser withdrew {', '.join(dict.fromkeys(referee.removed))}.")
    if not outside.voided_at and any(each["reason"] == "void" for each in told):
        summary.append("Voids are taken on trust here: each game's /rulings shows them.")
    if referee.unchecked:
        summary.append(_unchecked(referee))
    summary += [each["detail"] for each in told] or ["No match was forfeited or replayed."]
    return {
        "tournament": id,
        "version": length,
        "verdict": verdict,
        "headline": _HEADLINES[verdict],
        "summary": " ".join(summary),
        "checks": checks,
        "first_bad_version": first.version if first else None,
        "places": result.places if result else [],
        "forfeits": [each for each in told if each["reason"] in ("forfeit", "both_absent")],
        "voids": [each for each in told if each["reason"] not in ("forfeit", "both_absent")],
        "receipts": weighed,
    }


def _check_voids(
    referee: Referee, voided_at: Callable[[str], int | None], findings: Findings
) -> None:
    """Each void needs a ruling, and the places must rest on no game that was void by then."""
    for version, event in referee.interventions:
        if event.reason == "void" and event.game and voided_at(event.game) is None:
            findings.add("games", version, f"a ruling that voids game {event.game}", "none")
    if (state := referee.state) and state.status == "ended":
        for game in filter(None, (match.game for match in state.matches)):
            if (voided_at(game) or state.time) < state.time - CLOCKS_DIFFER:
                findings.add("games", state.version, f"the void game {game} replayed", "the end")


def _checks(
    findings: Findings,
    referee: Referee,
    length: int,
    weighed: list[evidence.Weighed],
    signed: str | None,
) -> list[CheckView]:
    passes: dict[Check, str] = {
        "versions": f"Versions run from 1 to {length} with no gap.",
        "chain": "Each event's hash follows from the event and the hash before it.",
        "times": "Time never goes back.",
        "names": "The name matches its digest, unless it was erased.",
        "draw": "The draw follows from the committed seed and the entrants' entropy.",
        "rules": "Given the same results, the rules give exactly these pairings and places.",
        "games": f"Results that agree with their games: {referee.checked}.",
        "receipts": evidence.summarise(weighed, "chain" not in findings),
    }
    if signed:
        passes["signature"] = signed
    unfinished: dict[Check, str] = {}
    if not any(receipt["status"] == "matches" for receipt in weighed):
        unfinished["receipts"] = passes["receipts"]
    if referee.unchecked:
        unfinished["games"] = _unchecked(referee)
    if referee.stopped_at:
        stopped = f"Not checked from version {referee.stopped_at} on."
        unfinished["rules"] = unfinished["games"] = stopped
    if not (referee.state and referee.state.matches):
        unfinished["draw"] = "Not checked: no draw was reached."
    return check_views(passes, unfinished, findings)


def _unchecked(referee: Referee) -> str:
    missing, every = len(referee.unchecked), len(referee.unchecked) + referee.checked
    return f"Results not checked against their games, which were not at hand: {missing} of {every}."


def _intervention(version: int, event: events.MatchDecided | events.MatchReopened) -> Intervention:
    if isinstance(event, events.MatchDecided):
        losers = " and ".join(p for p in event.players if p and p != event.winner)
        what = f"was forfeited by {losers}" if losers else "lacked a player after both were absent"
    else:
        what = {
            "void": f"was reopened, since its game {event.game} was ruled void",
            "annulled": "was annulled, since it rested on a void game",
            "unplayed": f"was reopened, since its game {event.game} ended with no deal",
        }[event.reason]
    return {
        "version": version,
        "match": event.match,
        "reason": event.reason,
        "game": event.game,
        "detail": f"Match {event.match} {what}.",
    }
