"""Holds what a webhook's receiver got against what is stored. Each finding is a sentence."""

from contextlib import suppress

from tests.support.waiting import eventually

TYPES = ("game_ended", "dispute_opened", "dispute_ruled", "tournament_ended")


def problems(receiver, stored, seconds=60):
    """Each stored event of these types must arrive, perhaps more than once, and nothing else."""
    wanted = {event["hash"] for event in stored if event["type"] in TYPES}

    def delivered():
        return {message["id"] for message in receiver.received}

    with suppress(AssertionError):
        eventually(lambda: wanted <= delivered(), seconds)
    if missing := wanted - delivered():
        yield f"the webhook never got {len(missing)} of its {len(wanted)} events"
    for message in receiver.received:
        if message["id"] not in wanted:
            yield f"the webhook got an event that is not stored: {message}"
