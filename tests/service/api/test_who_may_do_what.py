"""Every route with every kind of token, on an open and on a closed service."""

import itertools
import re
from functools import cached_property

import pytest
import schemathesis

from events.schema.digests import digest
from tests.support.api import ok, refusal
from tests.support.app import App
from tests.support.cup import Cup

OF_THE_GAME = {"host", "seat", "player"}
"""`player` has the seat, and `stranger` is a registered player who has none."""
STAFF = {"feed", "support", "app", "admin"}
KNOWN = OF_THE_GAME | STAFF | {"stranger", "other_host", "organiser"}
ANYONE = KNOWN | {"none"}
MAKERS, READERS, JUDGES = {"app", "admin"}, {"feed", "admin"}, {"support", "admin"}
COMPLAINERS = {"seat", "player", "support", "app", "admin"}

ACT, GROUP, HOOK = "POST /v1/games/{%s}/actions", "/v1/feed/groups/{name}", "/v1/webhooks/{name}"
TWO, CUP = {"seats": [None, None]}, {"name": "Cup", "kind": "knockout"}
IN_CUP, ORGANISERS = "POST /v1/tournaments/{cup}/actions", MAKERS | {"organiser"}

# A request, its body, who may send it, and who may when the service is closed, if that differs.
TABLE = [
    ("POST /v1/games", TWO, ANYONE, MAKERS),
    ("POST /v1/games", TWO | {"tags": {"league": "spring"}}, MAKERS),
    (ACT % "lobby", {"type": "join", "name": "Guest"}, {"none"}, set()),
    (ACT % "lobby", {"type": "join"}, {"stranger"}),
    (ACT % "lobby", {"type": "join", "bot": True}, {"host"}),
    (ACT % "lobby", {"type": "cancel"}, {"host"}),
    (ACT % "committed", {"type": "reveal", "entropy": "e" * 16}, {"seat", "player"}),
    (ACT % "ready", {"type": "deal"}, OF_THE_GAME),
    (ACT % "running", {"type": "flip"}, {"seat", "player"}),
    (ACT % "running", {"type": "resign"}, {"seat", "player"}),
    (ACT % "running", {"type": "play"}, {"host"}),
    ("PUT /v1/games/{ended}/rematch", lambda world: {"game": world.other.id}, OF_THE_GAME),
    ("GET /v1/games/{ended}/rematch", None, OF_THE_GAME),
    ("GET /v1/games/{ended}", None, ANYONE),
    ("GET /v1/games/{ended}/events", None, ANYONE),
    ("GET /v1/games/{ended}/rounds/1", None, ANYONE),
    ("GET /v1/games/{ended}/record", None, ANYONE),
    ("GET /v1/games/{ended}/rulings", None, ANYONE),
    ("GET /v1/games/{ended}/audit", None, ANYONE),
    ("POST /v1/games/{ended}/audit", {"receipts": []}, ANYONE),
    ("POST /v1/games/{ended}/disputes", {"claim": "Unfair", "seat": 0}, COMPLAINERS),
    ("GET /v1/games/{ended}/disputes", None, COMPLAINERS),
    ("GET /v1/disputes", None, JUDGES),
    ("GET /v1/disputes/{dispute}", None, COMPLAINERS),
    ("POST /v1/disputes/{dispute}/ruling", {"outcome": "void", "reason": "So"}, JUDGES),
    ("GET /v1/journal", None, STAFF),
    ("POST /v1/players", lambda world: {"name": world.new_name()}, ANYONE, MAKERS),
    ("POST /v1/players", lambda world: {"name": "A", "external_id": world.new_name()}, MAKERS),
    ("GET /v1/players?external_id=1", None, {"support", "app", "admin"}),
    ("GET /v1/players/{player}", None, ANYONE),
    ("GET /v1/players/{player}/ranks", None, ANYONE),
    ("POST /v1/players/{player}/token", None, {"player", "app", "admin"}),
    ("POST /v1/players/{stranger}/token", None, {"stranger", "admin"}),
    ("GET /v1/me", None, KNOWN),
    ("POST /v1/tournaments", CUP, MAKERS | {"player", "stranger"}, MAKERS),
    ("POST /v1/tournaments", CUP | {"tags": {"league": "spring"}}, MAKERS),
    (IN_CUP, {"type": "enter"}, {"player", "stranger"}),
    (
        IN_CUP,
        lambda world: {"type": "withdraw", "player": world.player["id"]},
        ORGANISERS | {"player"},
    ),
    (IN_CUP, {"type": "start"}, ORGANISERS),
    (IN_CUP, {"type": "cancel"}, ORGANISERS),
    ("POST /v1/tournaments/{cup}/audit", {"receipts": []}, ANYONE),
    *(
        (f"GET /v1/tournaments{path}", None, ANYONE)
        for path in ("", "/{cup}", "/{cup}/events", "/{cup}/record", "/{cup}/audit")
    ),
    ("GET /v1/tournaments/{logged_cup}/proof", None, ANYONE),
    ("GET /v1/games/{logged}/proof", None, ANYONE),
    *((f"GET /v1/log{path}", None, ANYONE) for path in ("", "/checkpoint", "/tile/0/000.p/1")),
    *(
        (f"GET {path}", None, ANYONE)
        for path in (
            *("/v1/service", "/v1/games", "/v1/standings", "/v1/stats", "/v1/keys"),
            *("/v1/schemas/game_ended", "/healthz", "/readyz", "/metrics"),
        )
    ),
    ("GET /v1/feed?limit=1", None, READERS),
    ("GET /v1/history?limit=1", None, READERS),
    ("GET /v1/feed/groups", None, READERS),
    (f"PUT {GROUP}", {}, READERS),
    (f"GET {GROUP}", None, READERS),
    (f"DELETE {GROUP}", None, READERS),
    (f"POST {GROUP}/pull", {"consumer": "a", "limit": 1}, READERS),
    (f"POST {GROUP}/ack", {"ids": []}, READERS),
    (f"GET {GROUP}/parked", None, READERS),
    (f"POST {GROUP}/parked/retry", None, READERS),
    ("GET /v1/webhooks", None, {"admin"}),
    (f"PUT {HOOK}", lambda world: world.WEBHOOK, {"admin"}),
    (f"GET {HOOK}", None, {"admin"}),
    (f"DELETE {HOOK}", None, {"admin"}),
    (f"POST {HOOK}/secret", None, {"admin"}),
    (f"GET {HOOK}/pending", None, {"admin"}),
    (f"POST {HOOK}/pending/retry", None, {"admin"}),
    (f"GET {HOOK}/parked", None, {"admin"}),
    (f"POST {HOOK}/parked/retry", None, {"admin"}),
    (f"DELETE {HOOK}/parked", None, {"admin"}),
]


class World:
    """What one request needs, made when its path or its token asks for it."""

    WEBHOOK = {"url": "http://127.0.0.1/never-sent", "types": ["game_ended"]}
    _numbers = itertools.count()

    def __init__(self, app, staff, request):
        self.app, self.staff = app, staff
        self.player = app.post(
            "/v1/players", {"name": "Ann", "external_id": self.new_name()}, staff["app"]
        )
        self.game = self._game(request)
        self.path = re.sub(r"{(\w+)}", lambda part: self._part(part[1]), request.split()[1])

    def new_name(self):
        return f"Player {next(self._numbers)}"

    @cached_property
    def stranger(self):
        return self.app.post("/v1/players", {"name": self.new_name()}, self.staff["app"])

    @cached_property
    def other(self):
        return self.app.create(None, None, token=self.staff["app"])

    @cached_property
    def cup(self):
        return Cup(self.app, self.staff["app"], [self.player, self.stranger], self.app.manage)

    def token(self, kind):
        return {
            "none": lambda: None,
            "unknown": lambda: self.staff["admin"][:-4] + "0000",
            "host": lambda: self.game.host,
            "seat": lambda: self.game.seats[0],
            "player": lambda: self.player["token"],
            "stranger": lambda: self.stranger["token"],
            "other_host": lambda: self.other.host,
            "organiser": lambda: self.cup.organiser,
        }.get(kind, lambda: self.staff[kind])()

    def _game(self, request):
        seats = [None, None if "{lobby}" in request else "Bob"]
        game = self.app.create(*seats, format=2, rules={"max_rounds": 2}, token=self.staff["app"])
        committed = {"commitment": digest(f"{game.id}:{'e' * 16}")}
        game.act("join", self.player["token"], **committed if "{committed}" in request else {})
        if "{running}" in request:
            game.deal()
        elif "{ended}" in request or "{dispute}" in request:
            game.play()
        return game

    def _part(self, name):
        if name in ("player", "stranger"):
            return getattr(self, name)["id"]
        if name == "cup":
            return self.cup.id
        if name.startswith("logged"):
            self.game.play(), self.cup.act("cancel"), self.app.log_results()
            return self.cup.id if name == "logged_cup" else self.game.id
        if name == "dispute":
            opened = self.app.post(f"{self.game.path}/disputes", {"claim": "x"}, self.token("seat"))
            self.app.project()
            return opened["dispute"]["id"]
        if name == "name":
            for path, body in ((GROUP, {}), (HOOK, self.WEBHOOK)):
                ok(self.app.call("PUT", path.format(name="one"), body, self.staff["admin"]))
            return "one"
        return self.game.id


def spellings(path):
    path, mark, query = path.partition("?")
    return [each + mark + query for each in (path, f"{path}/", path.replace("/v1", "/%761"))]


@pytest.mark.parametrize("closed", [False, True], ids=["open", "closed"])
def test_each_token_may_do_just_what_the_table_says(real_store, tmp_path, closed):
    app = App(real_store, tmp_path, closed=closed, webhook_hosts="127.0.0.1")
    staff = {role: app.token(role) for role in STAFF}
    document = schemathesis.openapi.from_dict(app.get("/openapi.json"))
    wrong, tried = [], set()
    for request, body, *who in TABLE:
        method, allowed, world = request.split()[0], who[-1 if closed else 0], None
        for kind in sorted(ANYONE | {"unknown"}):
            world = world or World(app, staff, request)
            content = body(world) if callable(body) else body
            for path in spellings(world.path)[: 1 if kind in allowed else None]:
                reply = app.call(method, path, content, world.token(kind))
                if reply.is_success != (kind in allowed):
                    wrong.append((request, content, kind, path, reply.status_code))
                elif reply.is_success:
                    # A tile's path has slashes, which no template can.
                    path = reply.request.url.path.replace("0/000.p/1", "x")
                    operation = document.find_operation_by_path(method, path)
                    operation.validate_response(reply)
                    tried.add(operation.label)
                # A join is also refused for its name, or because this player has a seat.
                elif not (content and content.get("type") == "join"):
                    assert refusal(reply)[0] == (401 if kind in ("none", "unknown") else 403), path
            # A refusal writes nothing.
            if reply.is_success and method != "GET":
                world = None
    assert wrong == []
    assert tried == {each.ok().label for each in document.get_all_operations()}
