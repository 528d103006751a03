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

# These are some of the columns of `war export`, under the same names.
COLUMNS = {
    "game": "TEXT",
    "version": "INTEGER",
    "type": "TEXT",
    "time": "TIMESTAMPTZ",
    "round": "INTEGER",
    "seat": "INTEGER",
    "card": "TEXT",
    "player": "TEXT",
    "reason": "TEXT",
    "winner": "INTEGER",
    "rounds": "INTEGER",
    "hands": "JSON",
    "seat_count": "INTEGER",
    "war_cards": "INTEGER",
    "war": "TEXT",
    "short_war": "TEXT",
    "reshuffle": "BOOLEAN",
    "ace": "TEXT",
    "max_rounds": "INTEGER",
    "hash": "TEXT",
}


def connect(path):
    database = duckdb.connect(path)
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    database.execute(f"CREATE TABLE IF NOT EXISTS events ({columns})")
    database.execute("CREATE TABLE IF NOT EXISTS checkpoint AS SELECT '' AS cursor")
    return database


def start_from(database, export, cursor):
    """The export replaces the table, so this is also the way back after a 410."""
    database.begin()
    database.execute("DELETE FROM events")
    database.execute(
        f"INSERT INTO events SELECT {', '.join(COLUMNS)} FROM read_parquet(?)", [export]
    )
    database.execute("UPDATE checkpoint SET cursor = ?", [cursor])
    database.commit()


def store(database, events, cursor):
    rows = [event | event["data"] | event["data"].get("rules", {}) for event in events]
    database.begin()
    # A whole page in one statement: DuckDB is slow at a row at a time.
    database.execute(
        "INSERT INTO events SELECT unnest(from_json(?, ?), max_depth := 2)",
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
