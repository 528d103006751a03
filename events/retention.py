"""Trimming the feed. Redis would drop unread entries silently, so the choice is made here."""

from events import keys
from events.cursor import BEGINNING, Cursor, number, position
from events.groups import Groups
from events.meta import Meta
from events.store import Script, Store

_TRIM = Script("events", "position", "group", "trim")
_STEP = 20_000


def trim(store: Store, old_before: int, cap: int, reader: Cursor) -> None:
    """Drop old entries that `reader` and every group are past, and any beyond a partition's cap."""
    groups = Groups(store)
    names = set(groups.names())
    for partition in range(Meta(store).partitions()):
        # A group must hold back a partition that was added after it, too.
        for name in names - groups.positions(partition).groups.keys():
            if name in groups.names():
                groups.enrol(partition, name, BEGINNING)
        limits = (max(old_before, 0), cap, number(position(reader, partition)), _STEP)
        while store.run(_TRIM, [keys.feed(partition)], *limits) == _STEP:
            pass
