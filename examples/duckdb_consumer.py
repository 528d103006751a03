"""Keep a DuckDB table of every event current, exactly once.

Each page of events is stored in one transaction with the cursor after it. However this is
stopped, the table therefore holds just the events before the cursor that it resumes from.
It needs `duckdb` and `httpx`, and a feed token in WAR_TOKEN.
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import duckdb
import httpx

# The columns of `war export --all-columns`, by type.
TYPES = {
    "TEXT": "game type hash card by reason seed kind player name_digest entropy commitment "
    "resign_commitment secret war short_war ace",
    "INTEGER": "version round seat count depth winner rounds aside_count format seat_count "
    "turn_seconds war_cards max_rounds",
    "TIMESTAMPTZ": "time",
    "BOOLEAN": "listed reshuffle",
    "JSON": "fighters drawn places counts hands tags reserved",
}
COLUMNS = {name: kind for kind, names in TYPES.items() for name in names.split()}


def connect(path):
    database = duckdb.connect(path)
    database.execute("CREATE TABLE IF NOT EXISTS events (game TEXT, version INTEGER)")
    # One at a time, so that a table which was made with fewer gains the rest.
    for name, kind in COLUMNS.items():
        database.execute(f'ALTER TABLE events ADD COLUMN IF NOT EXISTS "{name}" {kind}')
    database.execute("CREATE TABLE IF NOT EXISTS checkpoint AS SELECT '' AS cursor")
    return database


def start_from(database, export, cursor):
    """The export replaces the table, so this is also the way back after a 410."""
    if "tags" not in database.read_parquet(export).columns:
        print("The export was made without --all-columns, so it has no tags.", file=sys.stderr)
    database.begin()
    database.execute("DELETE FROM events")
    database.execute(
        "INSERT INTO events BY NAME SELECT COLUMNS(lambda c: c != 'name') FROM read_parquet(?)",
        [export],
    )
    database.execute("UPDATE checkpoint SET cursor = ?", [cursor])
    database.commit()


def store(database, events, cursor):
    rows = [event | event["data"] | event["data"].get("rules", {}) for event in events]
    database.begin()
    # A whole page in one statement: DuckDB is slow at a row at a time.
    database.execute(
        "INSERT INTO events BY NAME SELECT unnest(from_json(?, ?), max_depth := 2)",
        [json.dumps(rows), json.dumps([COLUMNS])],
    )
    database.execute("UPDATE checkpoint SET cursor = ?", [cursor])
    database.commit()


def read(service, cursor, wait):
    while True:
        try:
            reply = service.get("/v1/feed", params={"cursor": cursor, "wait": wait})
            if reply.is_success:
                return reply.json()
            if reply.is_client_error:
                sys.exit(reply.json()["detail"])
        except httpx.TransportError as error:
            print(f"No answer ({error}). Trying again.", file=sys.stderr)
        time.sleep(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("--start-from", nargs=2, metavar=("PARQUET", "CURSOR_FILE"))
    parser.add_argument("--no-follow", action="store_true", help="stop once caught up")
    options = parser.parse_args()
    service = httpx.Client(
        base_url=os.environ.get("WAR_URL", "http://127.0.0.1:8000"),
        headers={"Authorization": f"Bearer {os.environ['WAR_TOKEN']}"},
        timeout=45,
    )
    database = connect(options.database)
    if options.start_from:
        export, cursor_file = options.start_from
        start_from(database, export, Path(cursor_file).read_text().strip())
    (cursor,) = database.execute("SELECT cursor FROM checkpoint").fetchone()
    while True:
        page = read(service, cursor, wait=0 if options.no_follow else 25)
        if page["cursor"] != cursor:
            cursor = page["cursor"]
            store(database, page["events"], cursor)
        if options.no_follow and not page["more"]:
            break
    database.close()


if __name__ == "__main__":
    main()
