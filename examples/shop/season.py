"""Starts a season in which each of the shop's customers meets every other once.

python examples/shop/season.py LEAGUE CUSTOMER... [--play]

It prints the link to send each customer for each game, or with --play it plays for them. It needs
an app's token in WAR_TOKEN. For a day it is safe to run again, since its requests have keys.
"""

import argparse
import itertools
import os
import sys
import time
from urllib.parse import quote

import httpx
import ledger

URL = os.environ.get("WAR_URL", "http://127.0.0.1:8000")

service, database = httpx.Client(base_url=URL, timeout=60), ledger.connect()


def post(path: str, body: dict, key: str, token: str = os.environ["WAR_TOKEN"]) -> dict:
    """Sends a request until it is answered. The key makes the service act on it only once."""
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": quote(key)}
    while True:
        try:
            reply = service.post(path, json=body, headers=headers)
        except httpx.TransportError as error:
            print(f"No answer ({error}). Trying again.", file=sys.stderr)
            time.sleep(0.5)
            continue
        if reply.is_success:
            return reply.json()
        if "Retry-After" not in reply.headers:
            sys.exit(reply.text)
        time.sleep(int(reply.headers["Retry-After"]))


def player_of(customer: str) -> tuple[str, str]:
    """Returns a customer's player id and token, and registers them the first time."""
    rows = database.execute("SELECT player, token FROM customers WHERE id = ?", [customer])
    if known := rows.fetchone():
        return known
    made = post("/v1/players", {"name": customer.title(), "external_id": customer}, customer)
    with database:
        database.execute(
            "INSERT INTO customers VALUES (?, ?, ?)", [customer, made["id"], made["token"]]
        )
    return made["id"], made["token"]


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("league")
parser.add_argument("customers", nargs="+")
parser.add_argument("--play", action="store_true")
season = parser.parse_args()

for number, pair in enumerate(itertools.combinations(season.customers, 2), 1):
    fixture, players = " v ".join(pair), [player_of(customer) for customer in pair]
    order = {
        "seats": [{"player": id} for id, _ in players],
        # Tags are public for ever, so they name nobody.
        "tags": {"league": season.league, "fixture": str(number)},
        "rules": {"max_rounds": 25},
    }
    created = post("/v1/games", order, f"{season.league}: {fixture}")
    game = created["game"]["id"]
    for customer, (_, token) in zip(pair, players, strict=True):
        if season.play:
            post(f"/v1/games/{game}/actions", {"type": "join"}, "join", token)
        else:
            print(f"{fixture}, for {customer}: {URL}/#/signin/{token}/{game}")
    if season.play:
        post(f"/v1/games/{game}/actions", {"type": "play"}, "play", created["tokens"]["host"])
print(f"The table: {URL}/#/standings/{quote(season.league, safe='')}")
