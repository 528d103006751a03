"""Weighing the receipts that players kept against the history that is shown now."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, TypeAlias, TypedDict

from events.turns import taking_turns
from projections.game.views import one_of
from service.audit.findings import quote
from service.audit.links import Links
from service.audit.receipts import Receipt

Whose: TypeAlias = Callable[[str], str | None]
"""Says in words whose a signer's key is, or gives None for a key that is not trusted."""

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


def among(keys: Collection[str]) -> Whose:
    """Trusts only the service's own keys."""
    return lambda signer: "this service's key" if signer in keys else None


def weigh(receipts: Sequence[Receipt], whose: Whose, links: Links) -> list[Weighed]:
    """Compares each receipt with the chain that was followed. The first conflict is a finding."""
    weighed: list[Weighed] = []
    sound, conflicts = [], []
    for receipt in taking_turns(receipts):
        version, signer = receipt.version, whose(receipt.key.lower())
        if not receipt.is_genuine():
            status = "forged"
        elif signer is None:
            status = "unknown_key"
        elif receipt.game != links.game:
            status = "other_game"
        elif links.hashes[version] == receipt.hash:
            status = "matches"
            sound.append(version)
        else:
            status = "conflicts"
            conflicts.append(receipt)
        detail = _DETAILS[status].format(version=version, whose=signer)
        weighed.append({"version": version, "status": status, "detail": detail})

    first = min(conflicts, key=lambda receipt: receipt.version, default=None)
    if first and first.version > links.length:
        expected = f"events up to version {first.version}, as a signed receipt shows"
        links.findings.add("receipts", links.length + 1, expected, "a history that was cut short")
    elif first:
        last_sound = max((version for version in sound if version < first.version), default=0)
        links.findings.add(
            "receipts",
            first.version,
            f"the hash {quote(first.hash)}, as a signed receipt shows",
            f"{quote(links.hashes[first.version])}, so the history was rewritten "
            f"from a version between {last_sound + 1} and {first.version}",
        )
    return weighed


def summarise(weighed: list[Weighed], chain_holds: bool) -> str:
    matching = [receipt["version"] for receipt in weighed if receipt["status"] == "matches"]
    ignored = [r["detail"] for r in weighed if r["status"] not in ("matches", "conflicts")]
    if conflicts := [r["detail"] for r in weighed if r["status"] == "conflicts"]:
        sentence = f"A receipt conflicts with this history. {conflicts[0]}"
    elif matching and not chain_holds:
        sentence = "A receipt vouches only for a chain that holds, and this one does not."
    elif matching:
        several = f"{len(matching)} outside receipts match"
        count = several if len(matching) > 1 else "1 outside receipt matches"
        sentence = f"{count}, so nothing up to version {max(matching)} was rewritten since."
    else:
        sentence = (
            "No outside receipt was checked, so a history that was rewritten whole would not show."
        )
    more = [f"{len(ignored) - 3} more were set aside."] if len(ignored) > 3 else []
    return " ".join([sentence, *ignored[:3], *more])
