"""One of any number of consumers that share a group, and store its events in SQLite.

python examples/group_consumer.py GROUP events.sqlite

It stores first and acknowledges with its next pull. What a crash leaves in between comes again, and
the primary key drops it. It needs `httpx`, and a feed token in WAR_TOKEN.
"""

import json
import os
import sqlite3
import sys
import time

import httpx

group, path = sys.argv[1:]
service = httpx.Client(
    base_url=os.environ.get("WAR_URL", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ['WAR_TOKEN']}"},
    timeout=45,
)


def pull(body):
    while True:
        try:
            reply = service.post(f"/v1/feed/groups/{group}/pull", json=body)
            if reply.is_success:
                return reply.json()["deliveries"]
            if reply.is_client_error:
                sys.exit(reply.json()["detail"])
        except httpx.TransportError as error:
            print(f"No answer ({error}). Trying again.", file=sys.stderr)
        time.sleep(1)


database = sqlite3.connect(path, timeout=60)
database.execute("CREATE TABLE IF NOT EXISTS events (hash TEXT PRIMARY KEY, event TEXT)")
wanted = {"consumer": f"consumer-{os.getpid()}", "limit": 500, "wait": 25}
while True:
    deliveries = pull(wanted)
    rows = [(each["event"]["hash"], json.dumps(each["event"])) for each in deliveries]
    with database:
        database.executemany("INSERT OR IGNORE INTO events VALUES (?, ?)", rows)
    wanted["ack"] = [each["id"] for each in deliveries]
