"""A service whose operator lies: in front of it stands a proxy that has the log's key."""

import json
import threading
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server

from service.results_log import merkle
from service.results_log.notes import Checkpoint, Note, Proof
from service.results_log.tiles import Tile, to_bundle
from tests.support.results_log import Reader
from tests.support.terminal import invoke


@contextmanager
def serving(answer):
    """Yields the URL of a server on loopback, which turns a Request into a Response."""
    server = make_server("127.0.0.1", 0, Request.application(answer), threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown(), thread.join()


class Operator:
    """It passes everything on, until a test gives it a log or standings of its own."""

    def __init__(self, app):
        self.app, self.key = app, app.get("/v1/log")["key"]
        self.bundled = self.signed = None
        self.edit_standings = lambda rows: rows
        self.before_request = lambda path: None
        self.requests = []

    def true_entries(self):
        return Reader(self.app).entries()

    def publish(self, entries, signs=True):
        canonical = {"sort_keys": True, "separators": (",", ":")}
        self.bundled = [json.dumps(entry, **canonical).encode() for entry in entries]
        self.signed = self.bundled if signs else None

    def proof(self, index):
        path = merkle.inclusion_path(index, len(self.signed))
        return str(Proof(index, [_root(self.signed[r.start : r.stop]) for r in path], self._note()))

    def monitor(self, *arguments, key=None):
        """Runs `war log verify`. Returns its exit code, and its report or else its error."""
        options = ["--url", self.url, "--key", key or self.key, "--json", *map(str, arguments)]
        self.requests.clear()
        ran = invoke("log", "verify", *options)
        return ran.exit_code, json.loads(ran.stdout) if ran.stdout else ran.stderr

    def caught(self, *arguments, key=None):
        """Returns the name of the check that fails, and what it says."""
        code, report = self.monitor(*arguments, key=key)
        (failed,) = [check for check in report["checks"] if not check["ok"]]
        assert (code, report["verdict"]) == (1, "failed")
        return f"{failed['name']}: {failed['detail']}"

    def _note(self):
        (key, *_) = self.app.services.results_log.store.head().identity.keys
        checkpoint = Checkpoint(key.verifier.name, len(self.signed), _root(self.signed))
        return Note(checkpoint, (key.sign(checkpoint),))

    def answer(self, request):
        self.requests.append(request.path)
        if refusal := self.before_request(request.path):
            return refusal
        if request.path == "/v1/log/checkpoint" and self.signed is not None:
            return Response(str(self._note()))
        if request.path.startswith("/v1/log/tile/") and self.bundled is not None:
            tile = Tile.at(request.path.removeprefix("/v1/log/tile/"))
            count = tile.width * int(request.args["run"])
            return Response(to_bundle(self.bundled[tile.number * 256 :][:count]))
        honest = self.app.call("GET", request.full_path)
        if request.path == "/v1/standings":
            page = honest.json()
            return Response(
                json.dumps(page | {"standings": self.edit_standings(page["standings"])})
            )
        return Response(honest.content, honest.status_code)


def _root(entries):
    return merkle.root_of(b"".join(map(merkle.leaf_hash, entries)))
