"""Checks on what the store holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from events.errors import Damaged, NoSuchGame, Unavailable, UnknownFormat
from events.games.history import History
from events.redis.metadata import Metadata
from events.schema.formats import STORE_FORMAT
from events.schema.journal import ENTRY_TYPES, chained
from events.storage import Storage
from projections.engine.runner import Runner
from projections.game import replay
from projections.game.views import event_view
from service.audit.findings import Findings
from service.audit.links import Links
from service.monitoring.audit_failures import AuditFailures

WRONG_SECRET = (
    "The secret is not the one that this store's receipts are signed with. Set WAR_SECRET to the "
    "one that the other nodes use, or make this one current with `war secret rotate`."
)

_MOST_NAMED = 20
_AFTER_A_TORN_WRITE = (
    "A half-written action that Redis brought back after a crash does this. Copy Redis's folder "
    "now, since its append-only file may still hold the displaced events. Then follow "
    '"After a torn write" in docs/redis.md.'
)


def newer_format(metadata: Metadata) -> str | None:
    stored = metadata.format()
    if stored.isdecimal() and int(stored) <= STORE_FORMAT:
        return None
    return (
        f"The data is in format {stored}, newer than this release's {STORE_FORMAT}. Upgrade `war`."
    )


@dataclass(frozen=True)
class DataChecks:
    """Each method is one check, and yields the text of each finding."""

    storage: Storage
    runner: Runner
    public_key: str | None
    audit_failures: AuditFailures

    def format(self) -> Iterator[str]:
        return filter(None, [newer_format(self.storage.metadata)])

    def restore(self) -> Iterator[str]:
        if self.storage.metadata.get("restoring"):
            yield "A restore was cut off. Run `war restore` again."

    def secret(self) -> Iterator[str]:
        current = self.storage.keyring.current()
        if self.public_key and current not in (None, self.public_key):
            yield WRONG_SECRET

    def archive(self) -> Iterator[str]:
        try:
            self.storage.archive.require()
        except Unavailable as error:
            if error.cause != "archive":
                raise
            said = f" Check WAR_ARCHIVE_URL: {error.said}" if error.said else ""
            yield error.detail + said

    def feed(self) -> Iterator[str]:
        for partition in range(self.storage.metadata.partitions()):
            if not self.storage.feed.is_numbered_in_order(partition):
                text = f"The feed of partition {partition} repeats or skips numbers. "
                yield text + _AFTER_A_TORN_WRITE

    def journal(self) -> Iterator[str]:
        """Reads the whole journal, and checks its chain, what lies beside it, index and voids."""
        journal = self.storage.journal
        head, indexed = journal.head(), journal.read()
        try:
            if journal.has_lost_its_end():
                raise ValueError("its newest entries have been deleted")
            for entry in islice(chained(journal.everything()), head.version if head else 0):
                if not journal.is_whole_beside(entry):
                    raise ValueError(
                        f"the text or the receipts of entry {entry.version} are changed"
                    )
                if entry.type in ENTRY_TYPES and next(indexed, None) != entry:
                    yield f"The journal's index lacks entry {entry.version}. Run `war rebuild`."
                    return
        except ValueError as error:
            advice = "Compare it with a backup or a saved copy."
            yield f"The journal has been altered: {error}. {advice}"
            return
        yield from self._voids_with_no_end()

    def _voids_with_no_end(self) -> Iterator[str]:
        rulings = self.storage.journal.read(["dispute_ruled"])
        voided = {entry.data["game"]: entry.data["voided"] for entry in rulings}
        if games := [game for game, void in voided.items() if void and self._lacks_its_end(game)]:
            yield (
                f"These games are void, but are running or missing: {_named(games)}. A failover or "
                "a restore has lost their ends. Each is void again when it ends. To withdraw a "
                "void, rule `stands` on its dispute."
            )

    def _lacks_its_end(self, game: str) -> bool:
        try:
            return not self.storage.games.read(game).ended
        except NoSuchGame:
            return True
        except Damaged:
            # The checks of the games and of the projections report it.
            return False

    def projections(self) -> Iterator[str]:
        for status in self.runner.statuses():
            if status.state == "failing":
                yield (
                    f"The projection {status.name} is failing, and answers with what it had: "
                    f"{status.detail}"
                )
        for name, why in self.runner.broken().items():
            yield (
                f"The projection {name} may be wrong, since {why}. The service rebuilds it. "
                "If this stays, run `war rebuild`, which says why it fails."
            )
        if damaged := self.runner.skipped():
            yield (
                f"The projections leave out unreadable games: {_named(damaged)}. "
                "Once those are restored, run `war rebuild`."
            )

    def audits(self) -> Iterator[str]:
        if failed := self.audit_failures.games():
            yield (
                f"These games have failed an audit: {_named(failed)}. `war audit GAME` says how, "
                "unless only a player's receipt showed it. Once you have restored or voided a "
                "game, run `war doctor --dismiss GAME`."
            )

    def games(self, on_game: Callable[[], None]) -> Iterator[str]:
        """Reads every event in Redis. An archived game was audited on its way there."""
        broken, mistyped = [], []
        for game in self.storage.games.ids_in_redis():
            try:
                if not _is_whole(self.storage.games.read(game)):
                    broken.append(game)
            except UnknownFormat:
                # The check of the store's format reports it.
                pass
            except (Damaged, NoSuchGame):
                broken.append(game)
            except Unavailable as failure:
                if failure.cause != "wrong_type":
                    raise
                mistyped.append(game)
            on_game()
        if broken:
            text = f"These games' events do not hold together: {_named(broken)}. "
            yield text + _AFTER_A_TORN_WRITE
        if mistyped:
            yield (
                f"A key of each of these games holds another type of value (WRONGTYPE): "
                f"{_named(mistyped)}. Stop what else writes to `war:*`, and restore a backup."
            )


def _is_whole(history: History) -> bool:
    """Whether the hashes chain, and the last acknowledged state is the one that the events give."""
    findings = Findings()
    links = Links(history.game, findings)
    for version, event in enumerate(history.events(), 1):
        links.follow(version, event_view(event, history.people, secrets=False))
    return not findings and not replay.has_stray_snapshot(history)


def _named(games: list[str]) -> str:
    more = len(games) - _MOST_NAMED
    return ", ".join(sorted(games)[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
