"""Finding tournaments: a summary of each, and an index by who may find it.

The index is one sorted set, of members `<audience>|<position>` that Redis orders as text. A
position is a tournament's time of creation and its id, so one range gives an audience's newest.
"""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, json

from events.redis import keys
from events.redis.client import RedisClient
from events.schema import tournament_events as events
from events.schema.ids import RANDOM_ID
from events.schema.tournament_events import Kind, TournamentEvent
from events.store.event_store import PAGE
from events.store.redis_store import KeyCommand
from service.tournaments.state import Status, Tournament
from service.tournaments.store import TournamentStore

LISTED, STAFF = "listed", "staff"
"""Audiences. Each player's id is one too, of the tournaments that they entered or organised."""
POSITION = f"[0-9]{{15}}{RANDOM_ID}"

_INDEX, _SUMMARIES = keys.TOURNAMENT_INDEX(), keys.TOURNAMENT_SUMMARIES()


class Summary(Struct, frozen=True, array_like=True):
    id: str
    kind: Kind
    version: int
    status: Status
    player_count: int
    organiser: str | None
    created_at: int

    @property
    def position(self) -> str:
        return f"{self.created_at:015}{self.id}"


def writes(after: Tournament, new: Sequence[TournamentEvent]) -> Iterator[KeyCommand]:
    """Yields the writes that keep the directory current. They go in one script with the events."""
    setup = after.setup
    facts = (after.version, after.status, len(after.players), setup.organiser, after.created_at)
    summary = Summary(after.id, setup.kind, *facts)
    yield "HSET", _SUMMARIES, after.id, json.encode(summary)
    for event in new:
        audiences: list[str | None] = []
        if isinstance(event, events.TournamentCreated):
            audiences = [STAFF, LISTED if setup.listed else None, setup.organiser]
            audiences += setup.invited or ()
        elif isinstance(event, events.PlayerEntered | events.PlayerWithdrew):
            audiences = [event.player]
        for audience in filter(None, audiences):
            if audience in after.players or audience in (STAFF, LISTED, setup.organiser):
                yield "ZADD", _INDEX, 0, f"{audience}|{summary.position}"
            else:
                yield "ZREM", _INDEX, f"{audience}|{summary.position}"


class Directory:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def find(
        self,
        audiences: Sequence[str],
        player: str | None,
        status: str | None,
        before: str | None,
        limit: int,
        on_rows: Callable[[int], None],
    ) -> tuple[list[Summary], str | None]:
        """Returns a page of what the audiences may find, and the position to go on from."""
        # A filter looks at only so many, so its page may be short though more follow.
        looked_at = PAGE if status or player else limit
        positions = self._newest([player] if player else audiences, before, looked_at + 1)
        on_rows(len(positions))
        more = positions[looked_at - 1] if len(positions) > looked_at else None
        positions = positions[:looked_at]
        summaries = self._summaries(self._among(positions, audiences) if player else positions)
        found = [summary for summary in summaries if status in (None, summary.status)]
        return found[:limit], found[limit - 1].position if len(found) > limit else more

    def _newest(self, audiences: Sequence[str], before: str | None, limit: int) -> list[str]:
        ranges = (
            ("ZREVRANGEBYLEX", _INDEX, f"({each}|{before or '~'}", f"({each}|", "LIMIT", 0, limit)
            for each in audiences
        )
        members = (member for found in self._redis.send(_INDEX, *ranges) for member in found)
        return sorted({member.decode().partition("|")[2] for member in members})[::-1][:limit]

    def _among(self, positions: Sequence[str], audiences: Sequence[str]) -> list[str]:
        """Returns those of the positions that any of the audiences has."""
        pairs = [(each, position) for position in positions for each in audiences]
        questions = [("ZSCORE", _INDEX, "|".join(pair)) for pair in pairs]
        answers = self._redis.send(_INDEX, *questions) if pairs else []
        found = (pair[1] for pair, score in zip(pairs, answers, strict=True) if score is not None)
        return list(dict.fromkeys(found))

    def _summaries(self, positions: Sequence[str]) -> list[Summary]:
        ids = [position[15:] for position in positions]
        rows = self._redis.call("HMGET", _SUMMARIES, *ids) if ids else []
        return [json.decode(row, type=Summary) for row in rows if row]

    def organised_by(self, player: str) -> list[str]:
        found = self._redis.call("ZRANGEBYLEX", _INDEX, f"({player}|", f"({player}|~")
        own = self._summaries([member.decode().partition("|")[2] for member in found])
        return [summary.id for summary in own if summary.organiser == player]


def erase_names_of(store: TournamentStore, directory: Directory, organiser: str) -> None:
    """Erases the name of each tournament that a player organised, since they wrote it."""
    for id in directory.organised_by(organiser):
        store.erase_name(id)
