"""Keeps erased names out of what people write: claims, reasons and notices."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import json

from events.journal import Journal, NewEntry, notice_id
from events.schema.journal import DISPUTE_TYPES, Actor
from projections.disputes import Dispute, fold
from service.disputes.mentions import Fingerprint


class Texts:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def record_erasure(self, actor: Actor, game: str, names: Mapping[int, str]) -> None:
        """Journals that these seats lose their names, and keeps a fingerprint of each name.

        A text that comes after this entry is checked against them, and `sweep` finds the others.
        """
        prints = json.encode([Fingerprint.of(name).shortened() for name in names.values()])
        data = {"game": game, "seats": list(names)}
        self._journal.append(lambda: NewEntry("name_erased", actor, data, prints.decode()))

    def naming_the_erased(self, game: str, texts: Mapping[str, str]) -> list[str]:
        """Returns the keys of the texts that name someone who was erased from the game."""
        versions = [entry.version for entry in self._journal.read(0, ["name_erased"], game)]
        stored = filter(None, self._journal.texts(versions))
        prints = [each for text in stored for each in json.decode(text, type=list[Fingerprint])]
        return [
            k for k, text in texts.items() if any(p.found_in(text) == "certain" for p in prints)
        ]

    def erase_claims(self, game: str, seats: Collection[int]) -> None:
        self._journal.erase_texts([d.version for d in self._of_game(game) if d.seat in seats])

    def sweep(
        self, names: Collection[str], games: Collection[str] | None, loose: bool
    ) -> tuple[int, list[str]]:
        """Erases each text that has one of the names, in these games, or with None in any.

        Returns how many went, and the disputes with a text that only resembles a name. With
        `loose`, those texts go too.
        """
        erased, doubtful, prints = 0, set(), list(map(Fingerprint.of, names))
        for id, text in self._journal.every_text() if games is None else self._texts_of(games):
            found = {each.found_in(text) for each in prints} - {None}
            if not found or not (dispute := self._journal.entry(abs(id)).data.get("dispute")):
                continue
            if loose or "certain" in found:
                self._journal.erase_texts([id])
                erased += 1
            else:
                doubtful.add(dispute)
        return erased, sorted(doubtful)

    def _of_game(self, game: str) -> list[Dispute]:
        return list(fold(self._journal.read(0, DISPUTE_TYPES, game)).values())

    def _texts_of(self, games: Iterable[str]) -> Iterable[tuple[int, str]]:
        for game in games:
            ids = ids_of(self._of_game(game))
            yield from ((i, t) for i, t in zip(ids, self._journal.texts(ids), strict=True) if t)


def ids_of(disputes: Sequence[Dispute]) -> list[int]:
    """Returns the numbers under which these disputes' texts lie in the journal."""
    ruled = [ruling.version for dispute in disputes for ruling in dispute.rulings]
    return [*(dispute.version for dispute in disputes), *ruled, *map(notice_id, ruled)]
