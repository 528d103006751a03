"""Keeps, in a read model, the voids of games that have not ended.

Only an ended game can be voided, but a failover or a restore can lose the end and keep the ruling.
Such games are rare, so they share one row, which a whole page of events reads once.
"""

from projections.changes import Changes

_ROW = "early voids"


def note(game: str, voided: bool, changes: Changes) -> None:
    """Records a ruling on a game that is running or missing."""
    others = _games(changes) - {game}
    changes.put(_ROW, sorted(others | {game} if voided else others) or None)


def take(game: str, changes: Changes) -> bool:
    """Returns whether a game that has just ended is void already, and forgets the game."""
    if voided := game in _games(changes):
        note(game, False, changes)
    return voided


def _games(changes: Changes) -> set[str]:
    return changes.get(_ROW, set[str]) or set()
