"""The in-process cache that a worker keeps states in, to save replaying their events."""

from typing import TypeVar

_Value = TypeVar("_Value")


class Recent(dict[str, _Value]):
    """A dict of limited size. When it is full, `put` drops the entry that was put longest ago."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity

    def put(self, key: str, value: _Value) -> None:
        self.pop(key, None)
        self[key] = value
        if len(self) > self._capacity:
            self.pop(next(iter(self)), None)
