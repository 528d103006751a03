"""How the shop's backend calls the service."""

import os
import sys
import time
import uuid
from urllib.parse import quote

import httpx

URL = os.environ.get("WAR_URL", "http://127.0.0.1:8000")

service = httpx.Client(base_url=URL, timeout=60)


def call(method, path, body=None, token=None, key=None, may_fail=False):
    """Sends a request until it is answered. Its key makes the service act on it only once.

    A refusal ends the program, or with `may_fail` gives None.
    """
    headers = {
        "Authorization": f"Bearer {token or os.environ['WAR_TOKEN']}",
        "Idempotency-Key": quote(key or str(uuid.uuid4())),
    }
    while True:
        try:
            reply = service.request(method, path, json=body, headers=headers)
        except httpx.TransportError as error:
            print(f"No answer from {URL} ({error}). Trying again.", file=sys.stderr)
            time.sleep(0.5)
            continue
        if reply.is_success:
            return reply.json()
        if "Retry-After" in reply.headers:
            time.sleep(int(reply.headers["Retry-After"]))
        elif may_fail:
            return None
        else:
            sys.exit(f"{method} {path}: {reply.json()['detail']}")
