"""After a restore, does again what a saved journal says was done since the backup."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from events.schema.journal import Actor, JournalEntry
from events.schema.journal_events import DisputeRuled, NameErased, PlayerTokenReplaced, TokenRevoked
from service.accounts.staff import NoSuchToken
from service.disputes.decider import Restore
from service.wiring import Services


def reapply(saved: Sequence[JournalEntry], services: Services, actor: Actor) -> Counter[str]:
    """`saved` is a whole journal whose chain holds. Returns its later entries' counts, by type.

    A dispute with no ruling is counted as `dispute_lost`, and not made again: a saved journal
    lacks its claim, and the seat could not complain anew while it was open.
    """
    later = [entry for entry in saved if not services.journal.has(entry.version, entry.hash)]
    opened = {entry.data["dispute"]: entry for entry in saved if entry.type == "dispute_opened"}
    lost = {entry.data["dispute"] for entry in later if entry.type == "dispute_opened"}
    for entry in later:
        match entry.event:
            case TokenRevoked(token=token):
                # A token that was made after the backup is not in the store.
                with suppress(NoSuchToken):
                    services.staff.revoke(token, actor)
            case PlayerTokenReplaced(player=player, token=token):
                # No journal has the new token, but the old one must not come back.
                services.accounts.stop_token(player, token, actor)
            case NameErased(game=game, seats=seats) if game:
                services.eraser.erase_seats(game, seats, actor)
            case NameErased(player=player):
                services.eraser.erase_account(player, actor)
            case DisputeRuled(dispute=dispute, game=game):
                services.disputes.rule(game, Restore(opened[dispute], entry))
                lost.discard(dispute)
    return Counter([*(entry.type for entry in later), *("dispute_lost" for _ in lost)])
