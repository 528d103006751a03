"""What the clients were told, to be held against the log afterwards."""

from collections import defaultdict
from typing import NamedTuple


class Acknowledged(NamedTuple):
    action: str
    first: int
    """The first version that the action wrote. Its receipt names the last."""
    events: list
    receipt: dict


class Ledger:
    """Threads share it, so it only ever appends."""

    def __init__(self):
        self.games = defaultdict(list)
        self.cups = defaultdict(list)
        """By tournament, each receipt."""
        self.disputes = {}
        """By dispute, the outcome of each ruling."""
        self.setbacks = []
        """For each try that had to be repeated: a 503's code, or `no_answer`."""
        self.problems = []
        self._in_order = []

    def acknowledge(self, action, events, receipt):
        first = events[0]["version"] if events else 1
        acknowledged = Acknowledged(action, first, events, receipt)
        self.games[receipt["game"]].append(acknowledged)
        self._in_order.append(acknowledged)

    def actions(self):
        return self._in_order
