"""An operator who lies to one browser, by changing replies or with a log of their own making."""

import json
import re
from urllib.parse import urlsplit

from events.schema.digests import canonical
from service.results_log import merkle
from service.results_log.notes import Checkpoint, Note, Proof, SigningKey
from service.results_log.tiles import WIDTH, Tile, to_bundle

ORIGIN = "war.example/log"
ROUTES = re.compile(r"/v1/(log|games/.*/proof)")
# The page gives the service ten seconds to come right. Only its pauses are shortened.
HURRY = """{
    const wait = setTimeout;
    window.setTimeout = (work, time) => wait(work, time >= 250 && time <= 2000 ? 5 : time);
}"""


def rewrite(visitor, pattern, change):
    """Passes each JSON reply to such a request through `change`, which edits it in place."""

    def handle(route):
        reply = route.fetch().json()
        change(reply)
        route.fulfill(json=reply)

    visitor.page.route(pattern, handle)


def change_a_card(reply):
    flip = next(event for event in reply["events"] if event["type"] == "card_flipped")
    flip["data"]["card"] = "2C" if flip["data"]["card"] != "2C" else "AS"


def root_of(entries):
    return merkle.root_of(b"".join(map(merkle.leaf_hash, entries)))


def filler(count, seed=""):
    time = "2026-01-01T00:00:00.000Z"
    return [
        {"type": "tournament", "tournament": f"{seed}{n}", "hash": "", "time": time}
        for n in range(count)
    ]


class Operator:
    """Answers for the log. `proved` is the entry that it gives a proof of, if it has that.

    `interfere` is called with each request's path and route first, and is true if it has answered.
    """

    def __init__(self, entries, proved=None):
        self.entries, self.proved = list(entries), proved
        self.origin, self.earlier, self.secrets = ORIGIN, [], [bytes(32)]
        self.bundled = None
        self.interfere = lambda path, route: False

    @property
    def key(self):
        return str(SigningKey(self.origin, self.secrets[0]).verifier)

    def note(self):
        root = root_of(map(canonical, self.entries))
        checkpoint = Checkpoint(self.origin, len(self.entries), root)
        keys = [SigningKey(self.origin, secret) for secret in self.secrets]
        return Note(checkpoint, tuple(key.sign(checkpoint) for key in keys))

    def proof(self):
        index, entries = self.entries.index(self.proved), list(map(canonical, self.entries))
        path = merkle.inclusion_path(index, len(entries))
        return str(Proof(index, [root_of(entries[r.start : r.stop]) for r in path], self.note()))

    def answer(self, route):
        path = urlsplit(route.request.url).path
        if self.interfere(path, route):
            return
        if path == "/v1/log":
            route.fulfill(json={"key": self.key, "earlier": self.earlier})
        elif path == "/v1/log/checkpoint":
            route.fulfill(body=str(self.note()), content_type="text/plain")
        elif path.startswith("/v1/log/tile/"):
            tile = self._tile(Tile.at(path.removeprefix("/v1/log/tile/")))
            route.fulfill(body=tile, content_type="application/octet-stream")
        elif self.proved in self.entries:
            route.fulfill(body=self.proof(), content_type="text/plain")
        else:
            refuse(route, 404, "proof_not_found", "No proof will come.")

    def _tile(self, tile):
        assert tile.is_within(len(self.entries))
        entries, span = (
            list(map(canonical, self.bundled or self.entries)),
            WIDTH ** (tile.level or 0),
        )
        places = range(tile.number * WIDTH, tile.number * WIDTH + tile.width)
        if tile.level is None:
            return to_bundle(entries[place] for place in places)
        return b"".join(root_of(entries[place * span : (place + 1) * span]) for place in places)


def refuse(route, status, code, detail):
    problem = {"status": status, "code": code, "detail": detail}
    route.fulfill(status=status, body=json.dumps(problem), content_type="application/problem+json")
    return True
