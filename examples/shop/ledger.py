"""The shop's books, in the SQLite file that SHOP_DATABASE names.

python examples/shop/ledger.py    # prints each customer's balance
"""

import os
import sqlite3
from contextlib import closing

PRIZES = [100, 50, 30, 10]

SCHEMA = """
CREATE TABLE IF NOT EXISTS customers (id TEXT PRIMARY KEY, player TEXT, token TEXT);
CREATE TABLE IF NOT EXISTS cups (id TEXT PRIMARY KEY, name TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS payments (cup TEXT, customer TEXT, amount INT, UNIQUE (cup, customer));
"""


def connect() -> sqlite3.Connection:
    database = sqlite3.connect(os.environ.get("SHOP_DATABASE", "shop.sqlite"), timeout=60)
    database.executescript(SCHEMA)
    return database


def prizes(places: list[dict]) -> dict[str, int]:
    """Returns what each player is due. Equals split the prizes of the places that they fill.

    Nothing is due for a cup that was cancelled, or whose finalists both stayed away, since then
    nobody is first. Nor is anything due to someone who won no match.
    """
    numbers = [row["place"] for row in places]
    due = {}
    for row in places if 1 in numbers else ():
        above, equals = row["place"] - 1, numbers.count(row["place"])
        if row["wins"] and (share := sum(PRIZES[above : above + equals]) // equals):
            due[row["player"]] = share
    return due


def pay(cup: dict) -> None:
    """Pays for a cup that has ended, if it is the shop's own. A repeat pays nobody again."""
    due = prizes(cup["places"])
    with closing(connect()) as database, database:
        if database.execute("SELECT 1 FROM cups WHERE id = ?", [cup["id"]]).fetchone():
            for player in cup["players"]:
                # One whom the service has erased has no external id.
                if player["id"] in due and player["external_id"]:
                    payment = [cup["id"], player["external_id"], due[player["id"]]]
                    database.execute("INSERT OR IGNORE INTO payments VALUES (?, ?, ?)", payment)


if __name__ == "__main__":
    balances = "SELECT customer, sum(amount) FROM payments GROUP BY 1 ORDER BY 2 DESC, 1"
    for customer, balance in connect().execute(balances):
        print(customer, balance)
