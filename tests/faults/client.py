"""A client that repeats a request as docs/faults.md says to, and notes every answer."""

import itertools
import random
import secrets
import time

import httpx

PATIENCE_SECONDS = 300

_PAUSE_SECONDS = 0.02
"""Far less than Retry-After asks for, so that repeats also meet a service that is still down."""


class Broken(Exception):
    """The service gave an answer that its promise rules out."""


class Client:
    def __init__(self, nodes, ledger):
        """`nodes` are the service's, as an `Api` each. Each try goes to any of them."""
        self._nodes = nodes
        self._ledger = ledger

    def create(self, body, key=None):
        reply = _success(self._insist("POST", "/v1/games", body, key=key or new_key())[0])
        self._ledger.acknowledge("create", [], reply["receipt"])
        return reply

    def register(self):
        key = new_key()
        return _success(self._insist("POST", "/v1/players", {"name": f"P{key}"}, key=key)[0])

    def act(self, game, token, **body):
        path = f"/v1/games/{game['id']}/actions"
        return self._note(body["type"], self._insist("POST", path, body, token, new_key())[0])

    def send(self, method, path, body=None, token=None):
        """For any other route. A tournament's receipt for a write is noted."""
        key = new_key() if method == "POST" else None
        reply = _success(self._insist(method, path, body, token, key)[0])
        if key and "tournament" in reply:
            self._ledger.cups[reply["tournament"]["id"]].append(reply["receipt"])
        return reply

    def come_to_a_match(self, game, token):
        """Returns whether the player was in time. If not, the game has been cancelled."""
        path = f"/v1/games/{game}/actions"
        response, _ = self._insist("POST", path, {"type": "join"}, token, new_key())
        if in_time := response.json().get("code") != "game_ended":
            self._note("join", response)
        return in_time

    def dispute(self, game, token, staff, outcomes):
        """Complains about an ended game with a seat's token, and has `staff` rule on that."""
        opened = self.send("POST", f"/v1/games/{game}/disputes", {"claim": "Unfair."}, token)
        id = opened["dispute"]["id"]
        self._ledger.disputes[id] = []
        for outcome in outcomes:
            ruling = {"outcome": outcome, "reason": "The audit says so."}
            self.send("POST", f"/v1/disputes/{id}/ruling", ruling, staff)
            self._ledger.disputes[id].append(outcome)

    def flip_without_key(self, game, token):
        """`expected_version` guards the repeat, for a client that is alone in its game."""
        path, version = f"/v1/games/{game['id']}", game["version"]
        body = {"type": "flip", "expected_version": version}
        response, tries = self._insist("POST", f"{path}/actions", body, token)
        if tries > 1 and response.json().get("code") == "version_conflict":
            self._note("flip", self._insist("GET", f"{path}/events?after={version}")[0])
            return _success(self._insist("GET", path)[0])
        return self._note("flip", response)

    def try_once(self, method, path, body=None, token=None, key=None):
        """Returns the answer, or None if the request has to be sent again."""
        try:
            response = random.choice(self._nodes).call(method, path, body, token, key)
        except httpx.TransportError:
            self._ledger.setbacks.append("no_answer")
            return None
        if response.status_code == 400 and "did not arrive whole" in response.text:
            # A silence fell between the request's head and its body for too long.
            self._ledger.setbacks.append("no_answer")
            return None
        if response.status_code != 503:
            return response
        if "Retry-After" not in response.headers:
            raise Broken(f"a 503 had no Retry-After: {response.text}")
        self._ledger.setbacks.append(response.json()["code"])
        return None

    def _insist(self, *request, **options):
        give_up = time.monotonic() + PATIENCE_SECONDS
        for tries in itertools.count(1):
            if response := self.try_once(*request, **options):
                return response, tries
            if time.monotonic() > give_up:
                break
            time.sleep(_PAUSE_SECONDS)
        raise Broken(f"the service did not recover in {PATIENCE_SECONDS} s")

    def _note(self, action, response):
        reply = _success(response)
        self._ledger.acknowledge(action, reply["events"], reply["receipt"])
        return reply


def new_key():
    return secrets.token_hex(16)


def _success(response):
    if not response.is_success:
        raise Broken(
            f"a sound request got {response.status_code} {response.json()['code']}: "
            f"{response.request.url.path} {response.request.content.decode()}"
        )
    return response.json()
