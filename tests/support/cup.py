"""A tournament as tests play it, on an app in this process or on a running service."""

from tests.support.api import ok

SHORT = {"max_rounds": 3}


class Cup:
    """`tick` has the process manager do all that it can, or waits while a real one does."""

    def __init__(self, api, token, players, tick, **fields):
        self.api, self.staff, self.tick = api, token, tick
        self.tokens = {player["id"]: player["token"] for player in players}
        order = {"name": "Cup", "kind": "knockout", "players": [*self.tokens] or None, **fields}
        created = api.post("/v1/tournaments", {"rules": SHORT, **order}, token)
        self.id, self.organiser = created["tournament"]["id"], created["token"]
        self.path = f"/v1/tournaments/{self.id}"

    def send(self, type, token=None, key=None, **fields):
        body = {"type": type, **fields}
        return self.api.call("POST", f"{self.path}/actions", body, token or self.organiser, key)

    def act(self, type, token=None, key=None, **fields):
        reply = ok(self.send(type, token, key, **fields))
        self.tick()
        return reply

    def view(self, **query):
        return self.api.get(self.path, **query)["tournament"]

    def events(self, type=None):
        events = self.api.get(f"{self.path}/record")["events"]
        return [event for event in events if type in (None, event["type"])]

    def audit(self):
        return self.api.get(f"{self.path}/audit")

    def match(self, number):
        return self.view()["matches"][number - 1]

    def open_matches(self):
        return [match for match in self.view()["matches"] if match["status"] == "open"]

    def in_game(self, match, seat, type, **fields):
        path, token = f"/v1/games/{match['game']}/actions", self.tokens[match["players"][seat]]
        return self.api.post(path, {"type": type, **fields}, token)

    def game(self, match):
        return self.api.get(f"/v1/games/{match['game']}")["game"]

    def come(self, match, seats=(0, 1), **fields):
        for seat in seats:
            self.in_game(match, seat, "join", **fields)
        self.tick()

    def win(self, match, seat=0):
        """Both come, and the other resigns after the deal."""
        self.come(match)
        self.in_game(match, 1 - seat, "resign")
        self.tick()

    def play_out(self):
        while matches := self.open_matches():
            for match in matches:
                self.win(match)
        return self.view()

    def dispute(self, match):
        body = {"claim": "Unfair.", "seat": 0}
        return self.api.post(f"/v1/games/{match['game']}/disputes", body, self.staff)["dispute"]

    def rule(self, dispute, outcome):
        ruling = {"outcome": outcome, "reason": "So."}
        self.api.post(f"/v1/disputes/{dispute['id']}/ruling", ruling, self.staff)

    def void(self, match):
        self.rule(dispute := self.dispute(match), "void")
        self.tick()
        return dispute
