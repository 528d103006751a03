"""The one list of Redis keys. Backup, restore, erasure and readiness all go by it.

The braces are a Cluster hash tag: keys with the same text in them live on one node, so one script
can write them all.
"""

import re
from functools import lru_cache
from typing import Final, Literal, NamedTuple

from events.schema.ids import partition_of

Type = Literal["string", "hash", "set", "zset", "stream"]
Role = Literal["primary", "derived", "transient"]
"""Primary data is backed up. Derived data can be rebuilt. Transient data may simply be lost."""

FeedName = int | Literal["tournaments"]
"""A partition of the games' feed, or the tournaments' own feed, which has the same form."""

ALL: list["Key"] = []


class Key:
    """A kind of key. Calling it with a value for each `<part>` gives one key's name."""

    def __init__(self, template: str, type: Type, role: Role, holds_names: bool = False) -> None:
        self.template, self.type, self.role, self.holds_names = template, type, role, holds_names
        self.parts = re.findall(r"<(\w+)>", template)
        self._format = re.sub(r"<\w+>", "%s", template)
        self.pattern = self(*"*" * len(self.parts))
        ALL.append(self)

    def __call__(self, *values: str | int) -> str:
        return self._format % values


# The store as a whole.
METADATA = Key("war:{meta}:store", "hash", "primary")
PUBLIC_KEYS = Key("war:{meta}:keys", "hash", "primary")
GROUPS = Key("war:{meta}:groups", "hash", "primary")
GROUP_OPTIONS = Key("war:{meta}:group-options", "hash", "primary")
WEBHOOKS = Key("war:{meta}:webhooks", "hash", "primary")
WEBHOOK_FAILURES = Key("war:{meta}:webhook-mishaps", "hash", "primary")
WEBHOOKS_RESERVED = Key("war:{meta}:webhooks-reserved", "zset", "transient")
AUDIT_FAILURES = Key("war:{meta}:audit-failures", "zset", "transient")
INCIDENT = Key("war:{meta}:incident:<cause>", "string", "transient")

# Accounts. A backup copies them in this order, so no name or token points to a missing player.
STAFF = Key("war:{accounts}:staff", "hash", "primary")
STAFF_REVOKED = Key("war:{accounts}:revoked", "hash", "primary")
STAFF_LAST_USED = Key("war:{accounts}:used", "hash", "transient")
PLAYER_TOKENS = Key("war:{accounts}:tokens", "hash", "primary")
PLAYER_NAMES = Key("war:{accounts}:names", "hash", "primary", holds_names=True)
EXTERNAL_IDS = Key("war:{accounts}:external", "hash", "primary", holds_names=True)
PLAYERS = Key("war:{accounts}:players", "hash", "primary", holds_names=True)
PLAYER_INDEX = Key("war:{accounts}:index", "zset", "derived", holds_names=True)

# The journal.
JOURNAL = Key("war:{journal}:entries", "stream", "primary")
JOURNAL_TEXTS = Key("war:{journal}:texts", "hash", "primary", holds_names=True)
JOURNAL_RECEIPTS = Key("war:{journal}:receipts", "hash", "primary")
JOURNAL_INDEX = Key("war:{journal}:index", "zset", "derived")

# One group or webhook. The tag is a partition, or `journal`. A backup copies a reader's place
# before its queue, so that no entry is missing from both.
JOURNAL_READERS = Key("war:{journal}:readers", "hash", "primary")
PENDING = Key("war:{<tag>}:backlog:<reader>", "hash", "primary")
PENDING_DUE = Key("war:{<tag>}:due:<reader>", "zset", "derived")

# The results log. A backup copies it as at one instant, with the tiles that are in the archive.
LOG_HEAD = Key("war:{log}:head", "hash", "primary")
LOG_TILES = Key("war:{log}:tiles", "hash", "primary")
LOG_INDEX = Key("war:{log}:index", "hash", "derived")
LOG_RECENT = Key("war:{log}:recent", "hash", "transient")
LOG_WITNESSES = Key("war:{log}:witnesses", "hash", "transient")
LOG_LEASE = Key("war:{log}:lease", "string", "transient")

# One aggregate that keeps nothing beside its events.
STREAM = Key("war:{<name>}:stream", "stream", "primary")

# One game.
GAME = Key("war:{<partition>}:game:<game>", "stream", "primary")
PEOPLE = Key("war:{<partition>}:people:<game>", "hash", "primary", holds_names=True)
SNAPSHOT = Key("war:{<partition>}:snapshot:<game>", "string", "derived")
REMATCH = Key("war:{<partition>}:rematch:<game>", "string", "transient")

# All tournaments share a tag. It also stands for a partition, in their feed and deadlines.
TOURNAMENTS: Final = "tournaments"
TOURNAMENT = Key("war:{tournaments}:events:<tournament>", "stream", "primary")
TOURNAMENT_NAMES = Key("war:{tournaments}:names", "hash", "primary", holds_names=True)
TOURNAMENT_SECRETS = Key("war:{tournaments}:secrets", "hash", "primary")
TOURNAMENT_SUMMARIES = Key("war:{tournaments}:summaries", "hash", "derived")
TOURNAMENT_INDEX = Key("war:{tournaments}:index", "zset", "derived")
TOURNAMENT_GAMES = Key("war:{tournaments}:games", "hash", "derived")
TOURNAMENTS_TO_REVIEW = Key("war:{tournaments}:reviews", "zset", "transient")
TOURNAMENT_CHECKPOINTS = Key("war:{tournaments}:checkpoints", "hash", "transient")
TOURNAMENT_LEASE = Key("war:{tournaments}:lease", "string", "transient")

# One partition.
FEED = Key("war:{<partition>}:feed", "stream", "primary")
FEED_TRIMMED = Key("war:{<partition>}:feed-trimmed", "string", "transient")
FEED_AGES = Key("war:{<partition>}:feed-ages", "zset", "transient")
DEADLINES = Key("war:{<partition>}:deadlines", "zset", "derived")
ENDED = Key("war:{<partition>}:ended", "zset", "derived")
PAYERS = Key("war:{<partition>}:payers", "hash", "transient")
AUDIT_QUEUE = Key("war:{<partition>}:audit-queue", "zset", "transient")
AUDIT_CHECKPOINT = Key("war:{<partition>}:audit-checkpoint", "hash", "transient")
HEARTBEAT = Key("war:{<partition>}:heartbeat:<job>", "hash", "transient")

# One request with an Idempotency-Key. The tag is its game's partition, or `accounts`.
REQUEST_SECONDS = 24 * 3600
REQUEST = Key("war:{<tag>}:request:<request>", "string", "primary")
CREATED_BY = Key("war:{<request>}:creates", "string", "primary")

# One address, and keys that are written to and never kept.
WORK_DONE = Key("war:{<payer>}:limit", "string", "transient")
BYTES_STORED = Key("war:{<payer>}:stored", "string", "transient")
BYTES_KEPT = Key("war:{<payer>}:kept", "string", "transient")
SCRATCH = Key("war:{<tag>}:scratch", "string", "transient")

# One projection. Its read model has the copy `live`, and `shadow` while it is rebuilt.
CHECKPOINT = Key("war:{views}:<projection>:<copy>:checkpoint", "hash", "derived")
ROWS = Key("war:{views}:<projection>:<copy>:rows", "hash", "derived", holds_names=True)
INDEX = Key("war:{views}:<projection>:<copy>:index", "zset", "derived", holds_names=True)
COUNTERS = Key("war:{views}:<projection>:<copy>:counters", "hash", "derived", holds_names=True)
VERSIONS = Key("war:{views}:<projection>:<copy>:versions", "hash", "derived")
SKIPPED = Key("war:{views}:<projection>:<copy>:skipped", "set", "derived")
BUILD_LEASE = Key("war:{views}:<projection>:lease", "string", "transient")
FAILURE = Key("war:{views}:<projection>:failure", "string", "transient")

EVERYTHING = "war:{*}:*"

OF_FORMAT_1 = [
    f"war:{{views}}:{copy}:{part}"
    for copy in ("live", "draft")
    for part in ("checkpoint", "games", "index", "damaged", "tallies", "standings", "statistics")
]
"""The one read model that a release of format 1 keeps for all projections. It is only deleted."""


def tag_of(key: str) -> str:
    return key[key.index("{") + 1 : key.index("}")]


def of_feed(partition: FeedName) -> list[str]:
    """The feed, and the id of the newest entry that retention has dropped from it."""
    return [FEED(partition), FEED_TRIMMED(partition)]


class GameKeys(NamedTuple):
    """The keys that one game's appends read and write. They share a hash tag."""

    stream: str
    people: str
    snapshot: str
    feed: str
    deadlines: str
    ended: str
    payers: str
    partition: int

    def request(self, id: str) -> str:
        return REQUEST(self.partition, id)


@lru_cache(maxsize=4096)
def of_game(game: str) -> GameKeys:
    p = partition_of(game)
    return GameKeys(
        GAME(p, game),
        PEOPLE(p, game),
        SNAPSHOT(p, game),
        FEED(p),
        DEADLINES(p),
        ENDED(p),
        PAYERS(p),
        p,
    )
