"""Weighing the receipts that players kept against the history that is shown now."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, TypedDict

from events.turns import taking_turns
from projections.game.views import one_of
from service.audit.findings import Findings, quote
from service.audit.receipts import Receipt

_DETAILS = {
    "matches": "This history was signed up to version {version}, with {whose}.",
    "conflicts": "A history whose version {version} is not in this one was signed with {whose}.",
    "forged": "The receipt for version {version} is forged: its signature is not valid.",
    "unknown_key": "The receipt for version {version} is forged, or from another service: "
    "its key is not one of this service's.",
    "other_game": "The receipt for version {version} is for another game.",
}


class Weighed(TypedDict):
    """What one receipt says of the history."""

    version: int
    status: Annotated[str, one_of(_DETAILS)]
    detail: str


def weigh(
    game: str,
    receipts: Sequence[Receipt],
    keys: Collection[str] | None,
    whose: Callable[[str], str],
    hashes: Mapping[int, Any],
    length: int,
    findings: Findings,
) -> list[Weighed]:
    """`keys` are the service's own. Offline they are not known, and any key is trusted."""
    statuses = []
    for receipt in taking_turns(receipts):
        if not receipt.is_genuine():
            statuses.append("forged")
        elif keys is not None and receipt.key.lower() not in keys:
            statuses.append("unknown_key")
        elif receipt.game != game:
            statuses.append("other_game")
        else:
            statuses.append(
                "matches" if hashes.get(receipt.version) == receipt.hash else "conflicts"
            )
    weighed = list(zip(receipts, statuses, strict=True))

    conflicts = [receipt for receipt, status in weighed if status == "conflicts"]
    if conflicts:
        first = min(conflicts, key=lambda receipt: receipt.version)
        sound = [
            r.version for r, status in weighed if status == "matches" and r.version < first.version
        ]
        if first.version > length:
            expected = f"events up to version {first.version}, as a signed receipt shows"
            findings.add("receipts", length + 1, expected, "a history that was cut short")
        else:
            findings.add(
                "receipts",
                first.version,
                f"the hash {quote(first.hash)}, as a signed receipt shows",
                f"{quote(hashes.get(first.version))}, so the history was rewritten "
                f"from a version between {max(sound, default=0) + 1} and {first.version}",
            )
    return [
        {
            "version": r.version,
            "status": status,
            "detail": _DETAILS[status].format(version=r.version, whose=whose(r.key.lower())),
        }
        for r, status in weighed
    ]


def summarise(weighed: list[Weighed], chain_holds: bool) -> str:
    matching = [receipt["version"] for receipt in weighed if receipt["status"] == "matches"]
    ignored = [r["detail"] for r in weighed if r["status"] not in ("matches", "conflicts")]
    if conflicts := [r["detail"] for r in weighed if r["status"] == "conflicts"]:
        sentence = f"A receipt conflicts with this history. {conflicts[0]}"
    elif matching and not chain_holds:
        sentence = "A receipt vouches only for a chain that holds, and this one does not."
    elif matching:
        count = (
            "1 outside receipt matches"
            if len(matching) == 1
            else f"{len(matching)} outside receipts match"
        )
        sentence = f"{count}, so nothing up to version {max(matching)} was rewritten since."
    else:
        sentence = (
            "No outside receipt was checked, so a history that was rewritten whole would not show."
        )
    more = [f"{len(ignored) - 3} more were set aside."] if len(ignored) > 3 else []
    return " ".join([sentence, *ignored[:3], *more])
