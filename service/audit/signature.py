"""The signature on a record, which ties its last event to the service."""

from functools import partial

from service.audit.evidence import Whose
from service.audit.findings import Findings, quote
from service.audit.record import Record


def check_signature(
    record: Record, kind: str, key: str | None, findings: Findings
) -> tuple[str, Whose]:
    """Returns who has signed the record of a game or a tournament, and how to name other signers.

    With `key`, the record must be signed by it.
    """
    receipt, length = record.receipt, len(record.events)
    id, last = record.events[0].get(kind), record.events[-1]

    def whose(signer: str) -> str:
        if signer == key:
            return "the key that was given"
        if signer == receipt.key.lower():
            return "the same key as the record"
        return f"another key than the record's, {signer}, which nobody has checked"

    fault = partial(findings.add, "signature")
    if not receipt.is_genuine():
        fault(length, "the service's signature on the record", "a forged one")
    elif key and receipt.key.lower() != key:
        fault(
            length,
            f"a record signed by {key}",
            f"one signed by {receipt.key}. If /v1/keys lists both, the secret was rotated: "
            "pass that key, or check who gave you the record",
        )
    elif (receipt.game, receipt.version, receipt.hash) != (id, length, last.get("hash")):
        fault(
            max(1, min(receipt.version, length) + (receipt.version != length)),
            "the record to end as it was signed, "
            f"at version {receipt.version} with {quote(receipt.hash)}",
            f"it to end at version {length} with {quote(last.get('hash'))}",
        )
    signed = (
        f"The record is signed by the key that was given, {key}."
        if key
        else f"The record is signed by {receipt.key}. That key is unchecked: "
        "compare it with the service's /v1/keys, or pass --key."
    )
    return signed, whose
