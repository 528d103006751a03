"""Starts a season in which each of the shop's customers meets every other once.

python examples/shop/season.py LEAGUE CUSTOMER... [--play]

It prints the link to send each customer for each game, or with --play it plays for them. It is safe
to run again, with more customers too. It needs WAR_URL, and an app's token in WAR_TOKEN.
"""

import argparse
import itertools
from urllib.parse import quote

import ledger
from backend import URL, call

database = ledger.connect()


def player_of(customer: str) -> tuple[str, str]:
    """Returns a customer's player id and a token that works, and registers them the first time."""
    rows = database.execute("SELECT player, token FROM customers WHERE id = ?", [customer])
    player, token = rows.fetchone() or (None, None)
    if player is None:
        body = {"name": customer.title(), "external_id": customer}
        made = call("POST", "/v1/players", body, key=customer)
        player, token = made["id"], made["token"]
    elif call("GET", "/v1/me", token=token, may_fail=True) is None:
        # They have replaced it themselves.
        token = call("POST", f"/v1/players/{player}/token")["token"]
    with database:
        database.execute("REPLACE INTO customers VALUES (?, ?, ?)", [customer, player, token])
    return player, token


def game_of(league: str, players: list[str]) -> tuple[str, str]:
    """Returns the id and the host's token of these players' game, and makes it the first time."""
    fixture = " ".join([*sorted(players), league])
    rows = database.execute("SELECT game, host FROM fixtures WHERE id = ?", [fixture])
    if known := rows.fetchone():
        return known
    order = {
        "seats": [{"player": player} for player in sorted(players)],
        "tags": {"league": league},
        "rules": {"max_rounds": 25},
    }
    # If the shop dies before it has stored the reply, the key gets it the same game again.
    created = call("POST", "/v1/games", order, key=fixture)
    game, host = created["game"]["id"], created["tokens"]["host"]
    with database:
        database.execute("INSERT INTO fixtures VALUES (?, ?, ?)", [fixture, game, host])
    return game, host


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("league")
parser.add_argument("customers", nargs="+")
parser.add_argument("--play", action="store_true")
season = parser.parse_args()

accounts = {customer: player_of(customer) for customer in season.customers}
for pair in itertools.combinations(accounts, 2):
    id, host = game_of(season.league, [accounts[customer][0] for customer in pair])
    game, actions = call("GET", f"/v1/games/{id}")["game"], f"/v1/games/{id}/actions"
    if game["status"] == "ended":
        continue
    for customer in pair:
        player, token = accounts[customer]
        if not season.play:
            print(f"{' v '.join(pair)}, for {customer}: {URL}/#/signin/{token}/{id}")
        elif all(seat["player"] != player for seat in game["seats"]):
            call("POST", actions, {"type": "join"}, token)
    if season.play:
        call("POST", actions, {"type": "play"}, host)
print(f"The table: {URL}/#/standings/{quote(season.league, safe='')}")
