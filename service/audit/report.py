"""An audit's findings, put into words."""

from typing import Literal, TypeAlias, TypedDict

from events.schema.event_types import GameEnded
from service.audit.evidence import Weighed, summarise
from service.audit.findings import Check, Findings
from service.audit.headline import PRESET, VOID, headline, outcome
from service.audit.links import Links
from service.audit.referee import Referee

_BY_THE_REFEREE: tuple[Check, ...] = ("entropy", "shuffles", "hidden", "rules")
_NEED_THE_SEED: tuple[Check, ...] = ("seed", "shuffles", "hidden")

Verdict: TypeAlias = Literal["verified", "consistent", "failed"]


CheckView = TypedDict("CheckView", {"name": str, "ok": bool, "complete": bool, "detail": str})


class Report(TypedDict):
    verdict: Verdict
    headline: str
    summary: str
    checks: list[CheckView]
    first_bad_version: int | None


def report(
    links: Links,
    referee: Referee,
    weighed: list[Weighed],
    signed: str | None,
    voided: bool,
    played_out: GameEnded | None,
) -> Report:
    """`signed` says who has signed a record, and `played_out` how a resigned game would end."""
    findings, length, has_seed = links.findings, links.length, referee.seed is not None
    receipts = summarise(weighed, chain_holds="chain" not in findings)
    erased = f" {links.names_missing} erased, and not checked." if links.names_missing else ""
    passes: dict[Check, str] = {
        "versions": f"Versions run from 1 to {length} with no gap.",
        "chain": "Each event's hash follows from the event and the hash before it.",
        "times": "Time never goes back.",
        "seed": "The revealed seed is the one that the game committed to at the start.",
        "entropy": "Every entropy that was revealed is the one that its player committed to.",
        "names": f"Names that match their digests: {len(links.names)}.{erased}",
        "shuffles": "The deal and every reshuffle come out the same when worked out again.",
        "hidden": "Every hidden value is what the seed and the rules give.",
        "rules": "Given the same actions, the rules write exactly these events.",
        "receipts": receipts,
    }
    if signed:
        passes["signature"] = signed
    state = referee.state
    preset = state is not None and state.is_preset
    unfinished: dict[Check, str] = {}
    if "chain" in findings or all(each["status"] != "matches" for each in weighed):
        unfinished["receipts"] = receipts
    if not has_seed:
        unfinished |= dict.fromkeys(
            _NEED_THE_SEED, "Not checked: this needs the seed, which the game's end reveals."
        )
    if preset:
        unfinished["shuffles"] = (
            "There was no shuffle before the deal: the creator chose the cards."
        )
    if referee.stopped_at:
        unfinished |= dict.fromkeys(
            _BY_THE_REFEREE, f"Not checked from version {referee.stopped_at} on."
        )
    checks = check_views(passes, unfinished, findings)

    # Of several faults at one version, the chain's is told last: a wrong hash explains least.
    first = min(
        findings.items(), key=lambda item: (item[1].version, item[0] == "chain"), default=None
    )
    verdict: Verdict
    if first:
        verdict, sentence = "failed", f"This history does not hold. {first[1].detail}"
    elif has_seed:
        verdict, sentence = "verified", "The game followed its committed seed and the rules."
    else:
        verdict = "consistent"
        sentence = "All that can be checked so far holds. The seed is still secret."
    summary = [PRESET, sentence] if preset else [sentence]
    if state and not first:
        summary += outcome(state, referee.resignations, played_out, links.names)
    summary += [VOID, receipts] if voided else [receipts]
    return {
        "verdict": verdict,
        "headline": headline(
            verdict if length else "lost", state, bool(referee.resignations), voided
        ),
        "summary": " ".join(summary),
        "checks": checks,
        "first_bad_version": first[1].version if first else None,
    }


def check_views(
    passes: dict[Check, str], unfinished: dict[Check, str], findings: Findings
) -> list[CheckView]:
    """Gives each check its fault, or else why it was not finished, or else what it has shown."""
    return [
        {
            "name": name,
            "ok": name not in findings,
            "complete": name in findings or name not in unfinished,
            "detail": findings[name].detail if name in findings else unfinished.get(name, passed),
        }
        for name, passed in passes.items()
    ]
