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
    if winner := game and winner_in_a_league(game):
        if message["type"] == "dispute_ruled":
            ledger.settle(game["id"], winner, event["data"]["voided"], event["version"])
        else:
            ledger.settle(game["id"], winner, game["voided"], 0)
    # Only now that the books are safe. Until this answer arrives, the message comes again.
    return "", 204


def winner_in_a_league(game: dict) -> str | None:
    """Only an app can tag a game, so the tag shows that it is one of the shop's own."""
    if "league" not in game["tags"] or game["preset"] or not game["result"]:
        return None
    seat = game["result"]["winner"]
    return None if seat is None else game["seats"][seat]["external_id"]


app.run("127.0.0.1", int(sys.argv[1]))
