"""The checks that need no rules: versions, the hash chain, times and names."""

from typing import Any
from unicodedata import normalize

from events.schema import timestamps
from events.schema.chain import link
from events.schema.people import Personal
from projections.game.views import View
from service.audit.findings import Findings, exactly, quote


class Links:
    """Checks each event of a stream against the one before it, as `follow` is given them."""

    def __init__(self, game: str, findings: Findings, kind: str = "game") -> None:
        """With another `kind`, `game` is the id of a stream of that kind."""
        self.game, self.findings, self._kind = game, findings, kind
        self._hashed = (kind, "version", "type", "time", "data")
        self._fields = {*self._hashed, "hash", "hidden", "personal"}
        self._time_text: Any = ()
        self.hash, self.time, self.length = "", 0, 0
        self.hashes: dict[int, Any] = {}
        """The hashes found, by version. Only versions that the caller has put in here are noted."""
        self.names: dict[int, str] = {}
        """The names that match their digests, by seat."""
        self.names_missing = 0

    def follow(self, version: int, event: View) -> None:
        add, self.length = self.findings.add, version
        if event.get("version") != version or type(event["version"]) is not int:
            add("versions", version, f"version {version}", quote(event.get("version")))
        if (id := event.get(self._kind)) != self.game:
            add("chain", version, f"an event of {self._kind} {quote(self.game)}", quote(id))
        if extra := event.keys() - self._fields:
            add("chain", version, "only fields that the hash covers", quote(sorted(extra)))

        body = exactly({field: event[field] for field in self._hashed if field in event})
        found = event.get("hash")
        if version in self.hashes:
            self.hashes[version] = found
        if body is None:
            add("chain", version, "an event that can be hashed", "text that is not valid Unicode")
        elif found != (expected := link(self.hash, body)):
            add("chain", version, f"the hash {expected}", quote(found))
        self.hash = found if isinstance(found, str) and found.isascii() else ""

        if event.get("time") != self._time_text:
            self._follow_time(version, event.get("time"))
        if "personal" in event:
            self._check_name(version, event)
        elif event.get("type") == "player_joined":
            self.names_missing += 1

    def _follow_time(self, version: int, text: Any) -> None:
        try:
            time = timestamps.from_text(text)
            well_written = timestamps.to_text(time) == text
        except (AttributeError, TypeError, ValueError, OverflowError):
            well_written = False
        if not well_written:
            self.findings.add("times", version, "a time in UTC, to the millisecond", quote(text))
        elif time < self.time:
            self.findings.add("times", version, f"{self._time_text} or later", text)
        else:
            self.time, self._time_text = time, text

    def _check_name(self, version: int, event: View) -> None:
        personal = event["personal"]
        try:
            matches = (
                all(isinstance(value, str) for value in personal.values())
                # With a colon in the salt, part of the name could be moved into it.
                and ":" not in personal["salt"]
                and Personal(**{**personal, "name": normalize("NFC", personal["name"])}).digest
                == event["data"]["name_digest"]
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            matches = False
        if matches and isinstance(seat := event["data"].get("seat"), int):
            self.names[seat] = personal["name"]
        elif not matches:
            expected = "the name and salt that `name_digest` was made from"
            self.findings.add("names", version, expected, quote(personal))
