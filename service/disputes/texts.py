"""Takes an erased person out of what people have written: claims, reasons and notices."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import json

from events.journal import Journal, Part, salted
from events.schema.digests import digest
from events.schema.journal import DISPUTE_TYPES, Actor
from events.schema.journal_events import DisputeOpened, NameErased
from service.disputes.mentions import Fingerprint
from service.handling.recorder import Recorder


class Texts:
    def __init__(self, journal: Journal, recorder: Recorder) -> None:
        self._journal, self._recorder = journal, recorder

    def record_erasure(self, actor: Actor, game: str, names: Mapping[int, str]) -> None:
        """Journals that these seats lose their names, and keeps a fingerprint of each name.

        A text that comes after this entry is checked against them, and `sweep` finds the others.
        """
        fingerprints = [Fingerprint.of(name).shortened() for name in names.values()]
        text = salted(json.encode(fingerprints).decode())
        erased = NameErased(game=game, seats=list(names), text_digest=digest(text))
        self._recorder.record(erased, actor, text=text)

    def erase_claims(self, game: str, seats: Collection[int]) -> None:
        for entry in self._journal.read([DisputeOpened.type], game):
            if entry.data["seat"] in seats:
                self._journal.erase("text", entry.version)

    def sweep(
        self, names: Collection[str], games: Collection[str] | None, loose: bool
    ) -> tuple[int, list[str]]:
        """Erases each text that has one of the names, in these games, or with None in any.

        Returns how many went, and the disputes with a text that only resembles a name. With
        `loose`, those texts go too.
        """
        erased, doubtful, fingerprints = 0, set(), list(map(Fingerprint.of, names))
        for part, version, text in self._journal.every_text() if games is None else self._of(games):
            found = {each.found_in(text) for each in fingerprints} - {None}
            entry = self._journal.entry(version) if found else None
            if entry is None or entry.type not in DISPUTE_TYPES:
                continue
            if loose or "certain" in found:
                self._journal.erase(part, version)
                erased += 1
            else:
                doubtful.add(entry.data["dispute"])
        return erased, sorted(doubtful)

    def _of(self, games: Iterable[str]) -> Iterator[tuple[Part, int, str]]:
        parts: tuple[Part, ...] = ("text", "notice")
        for game in games:
            versions = [entry.version for entry in self._journal.read(DISPUTE_TYPES, game)]
            for part in parts:
                texts = zip(versions, self._journal.texts(part, versions), strict=True)
                yield from ((part, version, text) for version, text in texts if text)
