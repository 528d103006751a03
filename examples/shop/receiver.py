"""The shop's webhook receiver. It pays each winner once, and takes a void game's prize back.

WEBHOOK_SECRET=whsec_… python examples/shop/receiver.py PORT
"""

import os
import sys

import ledger
from flask import Flask, request
from standardwebhooks import Webhook, WebhookVerificationError

app = Flask(__name__)
webhook = Webhook(os.environ["WEBHOOK_SECRET"])


@app.post("/webhook")
def receive() -> tuple[str, int]:
    try:
        message = webhook.verify(request.get_data(), dict(request.headers))
    except (WebhookVerificationError, ValueError):
        return "The signature is wrong.", 401
    event, game = message["data"]["event"], message["data"]["game"]
    if game and has_a_prize(game):
        winner = game["seats"][game["result"]["winner"]]["external_id"]
        if message["type"] == "dispute_ruled":
            ledger.settle(game["id"], winner, event["data"]["voided"], event["version"])
        else:
            ledger.settle(game["id"], winner, game["voided"], 0)
    # Only now that the books are safe. Until this answer arrives, the message comes again.
    return "", 204


def has_a_prize(game: dict) -> bool:
    """Only an app can tag a game, so the tag shows that it is one of the shop's own."""
    is_won = game["result"] is not None and game["result"]["winner"] is not None
    return is_won and "league" in game["tags"] and not game["preset"]


app.run("127.0.0.1", int(sys.argv[1]))
