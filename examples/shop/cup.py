"""Starts a knockout among the shop's customers. The service runs it from there.

python examples/shop/cup.py NAME CUSTOMER... [--play]

It prints the links to send them, or with --play it plays for them. It is safe to run again.
It needs WAR_URL, and an app's token in WAR_TOKEN.
"""

import argparse
import time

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


def cup_of(name: str, players: list[str]) -> str:
    """Returns the id of the cup with this name, and makes it the first time."""
    if known := database.execute("SELECT id FROM cups WHERE name = ?", [name]).fetchone():
        return known[0]
    order = {"name": name, "kind": "knockout", "players": players, "rules": {"max_rounds": 10}}
    # If the shop dies before it has stored the reply, the key gets it the same cup again.
    id = call("POST", "/v1/tournaments", order, key=f"cup {name}")["tournament"]["id"]
    with database:
        database.execute("INSERT INTO cups VALUES (?, ?)", [id, name])
    return id


def take_turns(id: str, tokens: dict[str, str]) -> None:
    """Does in a game what its players would do now."""
    game = call("GET", f"/v1/games/{id}")["game"]
    for seat in game["seats"]:
        if not seat["player"] or seat["seat"] in game["waiting"]:
            action = {"type": "flip" if seat["player"] else "join"}
            call("POST", f"/v1/games/{id}/actions", action, tokens[seat["reserved"]], may_fail=True)


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("name")
parser.add_argument("customers", nargs="+")
parser.add_argument("--play", action="store_true")
asked = parser.parse_args()

accounts = {customer: player_of(customer) for customer in asked.customers}
tokens = dict(accounts.values())
id = cup_of(asked.name, sorted(tokens))
path = f"/v1/tournaments/{id}"
if call("GET", path)["tournament"]["status"] == "open":
    call("POST", f"{path}/actions", {"type": "start"})

print(f"The cup: {URL}/#/tournament/{id}")
for customer, (_, token) in accounts.items():
    print(f"To sign {customer} in: {URL}/#/signin/{token}")
while asked.play and (cup := call("GET", path)["tournament"])["status"] == "playing":
    for match in cup["matches"]:
        if match["status"] == "open":
            take_turns(match["game"], tokens)
    time.sleep(0.05)
