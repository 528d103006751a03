"""The shop's webhook receiver. It pays a cup's prizes when the cup has ended.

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
    if message["type"] == "tournament_ended":
        ledger.pay(message["data"]["tournament"])
    # Only now that the books are safe. Until this answer arrives, the message comes again.
    return "", 204


if __name__ == "__main__":
    app.run("127.0.0.1", int(sys.argv[1]))
