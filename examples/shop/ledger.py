"""The shop's books, in the SQLite file that SHOP_DATABASE names.

python examples/shop/ledger.py    # prints each customer's balance
"""

import os
import sqlite3
from contextlib import closing

PRIZE = 10

SCHEMA = """
CREATE TABLE IF NOT EXISTS customers (id TEXT PRIMARY KEY, player TEXT, token TEXT);
CREATE TABLE IF NOT EXISTS fixtures (id TEXT PRIMARY KEY, game TEXT, host TEXT);
CREATE TABLE IF NOT EXISTS prizes (game TEXT PRIMARY KEY, customer TEXT, due INT, ruling INT);
CREATE TABLE IF NOT EXISTS payments (game TEXT, customer TEXT, amount INT);
"""


def connect() -> sqlite3.Connection:
    database = sqlite3.connect(os.environ.get("SHOP_DATABASE", "shop.sqlite"), timeout=60)
    database.executescript(SCHEMA)
    return database


def settle(game: str, winner: str | None, voided: bool, ruling: int) -> None:
    """Pays the difference between what a game's winner is due and what they have had.

    Messages come more than once, and in any order. `ruling` is the journal's version of the ruling
    that `voided` comes from, or 0. What is no newer than the books changes nothing.
    `winner` is None once the service has erased them.
    """
    due = 0 if voided else PRIZE
    with closing(connect()) as database, database:
        database.execute("BEGIN IMMEDIATE")
        known = database.execute("SELECT customer, due, ruling FROM prizes WHERE game = ?", [game])
        winner, paid, newest = known.fetchone() or (winner, 0, -1)
        if winner is None or ruling <= newest:
            return
        database.execute("REPLACE INTO prizes VALUES (?, ?, ?, ?)", [game, winner, due, ruling])
        if due != paid:
            database.execute("INSERT INTO payments VALUES (?, ?, ?)", [game, winner, due - paid])


if __name__ == "__main__":
    balances = "SELECT customer, sum(amount) FROM payments GROUP BY 1 ORDER BY 2 DESC, 1"
    for customer, balance in connect().execute(balances):
        print(customer, balance)
