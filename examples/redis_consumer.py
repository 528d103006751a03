"""Print one partition of the feed straight from Redis, and stop if events were lost.

python examples/redis_consumer.py REDIS_URL GROUP PARTITION FILE

FILE keeps the id of the last entry handled. This must be the group's only consumer in the
partition, or the others' share would look like a loss.
"""

import sys
from pathlib import Path

import redis

url, group, partition, path = sys.argv[1:]
feed, kept = f"war:{{{partition}}}:feed", Path(path)
client = redis.Redis.from_url(url, protocol=2, decode_responses=True, socket_timeout=30)


def number(entry_id):
    return int(entry_id.rpartition("-")[2])


def milliseconds(entry_id):
    return int(entry_id.partition("-")[0])


def batches():
    """First what an earlier run was given and did not acknowledge, and then what is new."""
    start = "0"
    while True:
        reply = client.xreadgroup(group, "only", {feed: start}, count=1000, block=5000)
        if reply and reply[0][1]:
            yield reply[0][1]
        else:
            start = ">"


def keep(last):
    draft = Path(f"{kept}.part")
    draft.write_text(last)
    draft.replace(kept)


if not kept.exists():
    groups = {each["name"]: each for each in client.xinfo_groups(feed)}
    keep(groups[group]["last-delivered-id"])
last = kept.read_text().strip()
for entries in batches():
    for entry_id, fields in entries:
        if number(entry_id) <= number(last):
            # A number that is used again comes with later milliseconds.
            if "-" in last and milliseconds(entry_id) > milliseconds(last):
                sys.exit("A restore or a failover lost events. Start over from `war export`.")
            continue
        # An entry that was dropped while it was pending comes back with no fields.
        if number(entry_id) > number(last) + 1 or not fields:
            sys.exit(
                f"Retention dropped events after number {number(last)}. Catch up with `war export`."
            )
        print(fields["event"])
        last = entry_id
    sys.stdout.flush()
    keep(last)
    client.xack(feed, group, *(entry_id for entry_id, _ in entries))
