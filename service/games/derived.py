"""What is stored beside a game's events so that nobody need replay them: a snapshot, a deadline."""

from events.games.event_store import Derived
from projections.game.replay import Snapshot, to_bytes
from service.games.rules import clock


def derive(snapshot: Snapshot, now: int) -> Derived:
    """A game's time never goes back. If it is in the future, its wait is counted from `now`."""
    ahead = max(0, snapshot.time - now)
    deadline = clock.deadline(snapshot.state, snapshot.time)
    return Derived(to_bytes(snapshot), deadline and deadline - ahead, snapshot.time - ahead)
