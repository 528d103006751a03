"""After a restore, does again what a saved journal says was done since the backup."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from events.journal import Journal
from events.schema.journal import Actor, JournalEntry
from service.accounts.accounts import Accounts
from service.accounts.staff import NoSuchToken, StaffTokens
from service.disputes.disputes import Disputes
from service.operations.erasure import Eraser


def reapply(
    saved: Sequence[JournalEntry],
    journal: Journal,
    tokens: StaffTokens,
    accounts: Accounts,
    eraser: Eraser,
    disputes: Disputes,
    actor: Actor,
) -> Counter[str]:
    """`saved` is a whole journal whose chain holds. Returns its later entries' counts, by type.

    A dispute with no ruling is counted as `dispute_lost`, and not made again: a saved journal
    lacks its claim, and the seat could not complain anew while it was open.
    """
    later = [entry for entry in saved if not journal.has(entry.version, entry.hash)]
    opened = {entry.data["dispute"]: entry for entry in saved if entry.type == "dispute_opened"}
    lost = {entry.data["dispute"] for entry in later if entry.type == "dispute_opened"}
    for entry in later:
        data = entry.data
        if entry.type == "token_revoked":
            # A token that was made after the backup is not in the store.
            with suppress(NoSuchToken):
                tokens.revoke(data["token"], actor)
        elif entry.type == "player_token_replaced":
            # No journal has the new token, but the old one must not come back.
            accounts.stop_token(data["player"], data["token"], actor)
        elif entry.type == "name_erased" and "game" in data:
            eraser.erase_seats(data["game"], data["seats"], actor)
        elif entry.type == "name_erased":
            eraser.erase_account(data["player"], actor)
        elif entry.type == "dispute_ruled":
            disputes.restore(opened[data["dispute"]], entry)
            lost.discard(data["dispute"])
    return Counter([*(entry.type for entry in later), *("dispute_lost" for _ in lost)])
