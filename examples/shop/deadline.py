"""Ends a season's games at the shop's deadline, whoever has stayed away.

python examples/shop/deadline.py LEAGUE

Run it again until it exits with 0: a game may still wait for a reveal, or a player may act first.
It needs WAR_URL, and an app's token in WAR_TOKEN.
"""

import argparse
import sys

import ledger
from backend import call

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("league")
league = parser.parse_args().league

unfinished = 0
for id, host in ledger.connect().execute("SELECT game, host FROM fixtures").fetchall():
    path = f"/v1/games/{id}"
    game = call("GET", path)["game"]
    if game["tags"]["league"] != league:
        continue
    awaits_reveal = game["status"] == "ready" and game["waiting"]
    if game["status"] != "ended" and not awaits_reveal:
        action = "cancel" if game["status"] == "open" else "play"
        game = call("POST", f"{path}/actions", {"type": action}, host)["game"]
    unfinished += game["status"] != "ended"
    print(id, game["result"]["reason"] if game["result"] else f"waits for seats {game['waiting']}")
sys.exit(1 if unfinished else 0)
