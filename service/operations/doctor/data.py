"""Checks on what the store holds."""

from collections.abc import Callable, Iterator

from events.errors import Damaged, NoSuchGame, Unavailable
from events.store.metadata import STORE_FORMAT
from events.store.redis_store import History
from projections.game import replay
from projections.game.views import event_view
from service.audit.findings import Findings
from service.audit.links import Links
from service.operations.doctor.finding import Finding
from service.wiring import Services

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


def newer_format(services: Services) -> Finding | None:
    stored = services.meta.get("format") or str(STORE_FORMAT)
    if stored.isdecimal() and int(stored) <= STORE_FORMAT:
        return None
    text = (
        f"The data is in format {stored}, newer than this release's {STORE_FORMAT}. Upgrade `war`."
    )
    return Finding("format", text, fatal=True)


def check_restore(services: Services) -> Iterator[Finding]:
    if services.meta.get("restoring"):
        yield Finding("restore", "A restore was cut off. Run `war restore` again.", fatal=True)


def check_secret(services: Services) -> Iterator[Finding]:
    current = services.keyring.current()
    if services.settings.secret and current not in (None, services.signer.public_key):
        yield Finding("secret", WRONG_SECRET, fatal=True)


def check_archive(services: Services) -> Iterator[Finding]:
    try:
        services.log.require_own_archive()
    except Unavailable as error:
        if error.cause != "archive":
            raise
        said = f" Check WAR_ARCHIVE_URL: {error.said}" if error.said else ""
        yield Finding("archive", error.detail + said)


def check_feed(services: Services) -> Iterator[Finding]:
    for partition in range(services.meta.partitions()):
        if not services.feed.is_numbered_in_order(partition):
            text = f"The feed of partition {partition} repeats or skips numbers. "
            yield Finding("feed", text + _AFTER_A_TORN_WRITE)


def check_projections(services: Services) -> Iterator[Finding]:
    if services.shelf.checkpoint().torn:
        yield Finding(
            "projections",
            "A command failed while the standings and the other projections were written, so "
            "they may be wrong. The service rebuilds them. If this stays, run `war rebuild`, "
            "which says why it fails.",
        )
    if damaged := services.shelf.damaged():
        yield Finding(
            "projections",
            f"The projections leave out games that could not be read: {_named(damaged)}. "
            "Once those are restored, run `war rebuild`.",
        )


def check_games(services: Services, on_game: Callable[[], None]) -> Iterator[Finding]:
    """Reads every event in Redis. An archived game was audited on its way there."""
    broken, mistyped = [], []
    for game in set(services.log.streams.games()):
        try:
            if not _is_whole(services.log.open(game)):
                broken.append(game)
        except (Damaged, NoSuchGame):
            broken.append(game)
        except Unavailable as failure:
            if failure.cause != "wrong_type":
                raise
            mistyped.append(game)
        on_game()
    if broken:
        text = f"These games' events do not hold together: {_named(broken)}. "
        yield Finding("games", text + _AFTER_A_TORN_WRITE)
    if mistyped:
        yield Finding(
            "games",
            f"A key of each of these games holds another type of value (WRONGTYPE): "
            f"{_named(mistyped)}. Stop what else writes to `war:*`, and restore a backup.",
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
