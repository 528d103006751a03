"""The HTTP API as tests speak it, to an app in this process or to a running service."""

import httpx


class Api:
    def __init__(self, http: httpx.Client):
        self.http = http

    def call(self, method, path, body=None, token=None, key=None, headers=None, **options):
        headers = dict(headers or {})
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if key:
            headers["Idempotency-Key"] = key
        return self.http.request(method, path, json=body, headers=headers, **options)

    def get(self, path, token=None, **query):
        return ok(self.call("GET", path, token=token, params=query or None))

    def post(self, path, body=None, token=None, key=None):
        return ok(self.call("POST", path, body, token, key))

    def create(self, *seats, token=None, **fields):
        order = {"seats": seats or ["Ann", "Bob"], **fields}
        return Game(self, self.post("/v1/games", order, token))

    def played(self, *seats, **fields):
        game = self.create(*seats, **fields)
        game.play()
        return game

    def register(self, name):
        return self.post("/v1/players", {"name": name})

    def match(self, *players, **fields):
        """A finished game between registered players."""
        game = self.create(*[None] * len(players), **fields)
        for player in players:
            game.act("join", player["token"])
        game.play()
        return game

    def feed(self, token, cursor=None, **query):
        """Every event after the cursor, and the cursor after them."""
        events = []
        while True:
            page = self.get("/v1/feed", token, cursor=cursor or "", **query)
            events, cursor = events + page["events"], page["cursor"]
            if not page["more"]:
                return events, cursor


class Game:
    """Keeps the tokens and the receipts, as a careful player would."""

    def __init__(self, api, created):
        self.api = api
        self.id = created["game"]["id"]
        self.path = f"/v1/games/{self.id}"
        self.host = created["tokens"]["host"]
        self.seats = list(created["tokens"]["seats"])
        self.receipts = [created["receipt"]]

    def send(self, type, token=None, key=None, **fields):
        return self.api.call("POST", f"{self.path}/actions", {"type": type, **fields}, token, key)

    def act(self, type, token=None, key=None, **fields):
        reply = ok(self.send(type, token, key, **fields))
        self.receipts.append(reply["receipt"])
        if type == "join":
            self.seats[reply["seat"]] = reply["token"]
        return reply

    def deal(self):
        return self.act("deal", self.host)

    def flip(self, seat, **fields):
        return self.act("flip", self.seats[seat], **fields)

    def play(self, **fields):
        return self.act("play", self.host, **fields)

    def get(self, route="", token=None, **query):
        return self.api.get(self.path + route, token, **query)

    def view(self, token=None, **query):
        return self.get("", token, **query)["game"]

    def events(self, token=None):
        return self.get("/record", token)["events"]

    def audit(self, receipts=None):
        receipts = self.receipts[-100:] if receipts is None else receipts
        return self.api.post(f"{self.path}/audit", {"receipts": receipts})

    def rule(self, outcome, admin, seat=0):
        """Rules on the seat's dispute, which it first opens if there is none."""
        disputes = [d for d in self.get("/disputes", admin)["disputes"] if d["seat"] == seat] or [
            self.api.post(f"{self.path}/disputes", {"claim": "No.", "seat": seat}, admin)["dispute"]
        ]
        ruling = {"outcome": outcome, "reason": "Looked into."}
        self.api.post(f"/v1/disputes/{disputes[0]['id']}/ruling", ruling, admin)


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json()


def refusal(response):
    """The status and the code, once the reply has been checked to be a problem."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["detail"]
    return response.status_code, problem["code"]


def public(events):
    return [{k: v for k, v in e.items() if k not in ("hidden", "personal")} for e in events]


def messages(lines):
    """Server-sent messages, as dicts of their fields."""
    message = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            message[name] = value
        else:
            if "data" in message:
                yield message
            message = {}
