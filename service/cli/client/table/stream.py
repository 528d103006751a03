"""One game's server-sent events, across any number of lost connections."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import httpx
from msgspec import json

from projections.game.views import View
from service.audit.receipts import Receipt
from service.cli.client.http import Client

_PAUSE_SECONDS = 0.5


class SignedEvents(NamedTuple):
    events: list[View]
    receipt: Receipt


class Connection(NamedTuple):
    is_up: bool


def follow(client: Client, game: str) -> Iterator[SignedEvents | Connection]:
    """Yields all of a game's events. Those whose receipt did not arrive are asked for again."""
    after = 0
    while True:
        headers = {"Accept": "text/event-stream", "Last-Event-ID": str(after)}
        was_closed = False
        with (
            suppress(httpx.TransportError),
            client.http.stream("GET", f"/v1/games/{game}/events", headers=headers) as response,
        ):
            if response.status_code == 200:
                yield Connection(is_up=True)
                for batch in _batches(response):
                    yield batch
                    if batch.events[-1]["type"] == "game_ended":
                        return
                    after = batch.events[-1]["version"]
                # The service closed the stream itself, as on a reload. That is no outage yet.
                was_closed = True
            elif response.status_code < 500 and response.status_code != 429:
                response.read()
                client.read(response)
        if not was_closed:
            yield Connection(is_up=False)
        time.sleep(_PAUSE_SECONDS)


def _batches(response: httpx.Response) -> Iterator[SignedEvents]:
    events: list[View] = []
    rest = b""
    for chunk in response.iter_bytes():
        *messages, rest = (rest + chunk).split(b"\n\n")
        for message in messages:
            fields = dict(line.partition(b": ")[::2] for line in message.split(b"\n"))
            if fields.get(b"event") == b"receipt":
                yield SignedEvents(events, json.decode(fields[b"data"], type=Receipt))
                events = []
            elif b"data" in fields:
                events.append(json.decode(fields[b"data"]))
