"""Every route that takes no staff token, at its largest, is charged for its work and its bytes.

Work is counted as function calls, which unlike time is the same on every run.
"""

import itertools
import sys

import pytest

from service.limits import rate_limit
from service.limits.allowance import Allowance, Usage
from tests.service.disputes.test_disputes import SHORT, complain, opened, rule
from tests.service.limits.test_limits import LIVE, LONG, LOOP, at, successes
from tests.support.api import ok
from tests.support.cup import Cup
from tests.support.results_log import fill

CALLS_PER_COST = 120
"""Auditing one event, which costs 1, takes about this many."""
CALLS_PER_SIGNATURE = 1000
"""Checking a signature is one call, and takes as long as this many others."""

LATE = "at=2999-01-01Z"

_NUMBERS = itertools.count()


def long_name():
    """Twenty words, each with an entry of its own in the indexes."""
    return " ".join(["é", *(chr(0x4E00 + next(_NUMBERS)) for _ in range(19))])


class World:
    """A store with much to list."""

    def __init__(self, app):
        self.app, self.support = app, app.token("support")
        self.players = [app.register(long_name()) for _ in range(200)]
        for eight in zip(*[iter(self.players)] * 8, strict=True):
            app.match(*eight, listed=True, rules={"max_rounds": 1})
        for _ in range(200):
            app.create(*[long_name()] * 8, listed=True)
        self.long = app.played(**LONG)
        for _ in range(20):
            rule(app, self.support, opened(self.long, self.long.seats[0]), "stands")
        self.complaint = {"claim": "😀" * 2000, "receipts": self.long.receipts * 80}
        self.dispute = opened(self.long, self.long.seats[0], **self.complaint)
        app.project()
        self.logged = app.match(*self.players[:2], **SHORT)
        app.log_results()
        fill(app.services.results_log.store, 16 * 256 + 229)
        app.log_results()

    def requests(self):
        """Yields each operation's id, and a request to it."""
        long, seat, player = self.long.path, self.long.seats[0], self.players[0]
        for order in (
            {"seats": [long_name() for _ in range(8)]},
            {"seats": [{"player": each["id"]} for each in self.players[:8]]},
            {"seats": [[]] * 15_000},
        ):
            yield "create_game", "POST", "/v1/games", order, None
        table, loop = self.app.create(*[None] * 8), self.app.create(**LOOP)
        for each in self.players[:8]:
            yield "act", "POST", f"{table.path}/actions", {"type": "join"}, each["token"]
        for action in ({"type": "deal"}, {"type": "play", "rounds": 2000}):
            yield "act", "POST", f"{loop.path}/actions", action, loop.host
        yield "act", "POST", f"{loop.path}/actions", {"type": "flip"}, loop.seats[0]
        yield "offer_rematch", "PUT", f"{long}/rematch", {"game": table.id}, seat
        for body in ({"receipts": self.long.receipts * 500}, [[]] * 300_000):
            yield "audit_with_receipts", "POST", f"{long}/audit", body, None
        short = self.app.played(**SHORT)
        yield "open_dispute", "POST", f"{short.path}/disputes", self.complaint, short.seats[0]
        yield "register_player", "POST", "/v1/players", {"name": long_name()}, None
        own = f"/v1/players/{player['id']}"
        order, organiser = {"name": long_name(), "kind": "knockout"}, player["token"]
        yield "create_tournament", "POST", "/v1/tournaments", order, organiser
        cup = Cup(self.app, organiser, [], self.app.manage)
        for each in self.players[1:]:
            ok(cup.send("enter", each["token"]))
        for action, token in (("enter", organiser), ("start", cup.organiser)):
            yield "act_in_tournament", "POST", f"{cup.path}/actions", {"type": action}, token
        self.app.clock.advance(900), cup.tick()
        receipts = {"receipts": self.long.receipts * 500}
        yield "audit_tournament_with_receipts", "POST", f"{cup.path}/audit", receipts, None
        for operation, *paths in (
            ("show_tournament", cup.path, f"{cup.path}?version=500"),
            ("list_tournament_events", f"{cup.path}/events"),
            ("download_tournament_record", f"{cup.path}/record"),
            ("audit_tournament", f"{cup.path}/audit"),
            ("prove_tournament", f"{cup.path}/proof"),
            ("find_tournaments", f"/v1/tournaments?player={player['id']}"),
            ("find_rematch", f"{long}/rematch"),
            ("show_game", f"{long}?round=599", f"{long}?at=2001-01-01T00:00:00Z"),
            ("list_events", f"{long}/events"),
            ("tell_round", f"{long}/rounds/600"),
            ("download_record", f"{long}/record"),
            ("audit_game", f"{long}/audit"),
            ("list_rulings", f"{long}/rulings"),
            ("list_disputes_of_game", f"{long}/disputes"),
            ("show_dispute", f"/v1/disputes/{self.dispute['id']}"),
            ("find_games", "/v1/games?limit=1000", "/v1/games?limit=1&search=e+x"),
            ("list_standings", "/v1/standings?limit=1000", "/v1/standings?limit=1&search=e+e"),
            ("list_standings", f"/v1/standings?{LATE}&limit=1000", f"/v1/standings?{LATE}&limit=1"),
            ("show_player", own, f"{own}?{LATE}"),
            ("list_ranks", f"{own}/ranks"),
            ("show_statistics", "/v1/stats"),
            ("show_caller", "/v1/me"),
            ("show_service", "/v1/service"),
            ("show_log", "/v1/log"),
            ("show_checkpoint", "/v1/log/checkpoint"),
            ("show_tile", "/v1/log/tile/entries/000.p/255", "/v1/log/tile/entries/016.p/255"),
            ("show_tile", "/v1/log/tile/entries/000?run=16"),
            ("prove_game", f"{self.logged.path}/proof", f"{long}/proof"),
            ("list_keys", "/v1/keys"),
            ("show_schema", "/v1/schemas/game_created"),
            ("check_health", "/healthz", "/", "/web/main.js", "/openapi.json", "/no-such-route"),
            ("check_readiness", "/readyz"),
            ("scrape_metrics", "/metrics"),
        ):
            yield from ((operation, "GET", path, None, seat) for path in paths)
        yield "replace_token", "POST", f"/v1/players/{player['id']}/token", None, player["token"]


def test_no_route_does_or_stores_more_than_it_is_charged_for(app, redis_server, monkeypatch):
    world, node, client = World(app), app.node(rate_limit=10**6), redis_server.client
    charges, calls, wrong, tried = [], 0, [], set()
    for method in ("owe", "spend"):
        charge = getattr(Allowance, method)
        monkeypatch.setattr(
            Allowance,
            method,
            lambda self, *given, charge=charge: charges.append(given[0]) or charge(self, *given),
        )

    def count(frame, event, function):
        nonlocal calls
        is_signature = event == "c_call" and function.__name__ == "verify"
        calls += CALLS_PER_SIGNATURE if is_signature else event in ("call", "c_call")

    def counted(environ, start_response, inner=node.flask.wsgi_app):
        sys.setprofile(count)
        try:
            return inner(environ, start_response)
        finally:
            sys.setprofile(None)

    def memory():
        app.project()
        batch = client.pipeline()
        for key in client.scan_iter(count=10_000):
            batch.memory_usage(key, samples=0)
        return sum(size or 0 for size in batch.execute())

    document = node.get("/openapi.json")
    node.flask.wsgi_app = counted
    for operation, method, path, body, token in world.requests():
        if method == "GET":
            # What is imported or built once is not counted.
            node.call(method, path, token=token)
        before, calls = memory() if method != "GET" else 0, 0
        charges.clear()
        status = node.call(method, path, body, token, key=f"{next(_NUMBERS):016}").status_code
        paid = Usage(*map(sum, zip(Usage(), *charges, strict=True)))
        stored = memory() - before if method != "GET" else 0
        # A stream or a hash grows a few kilobytes at a time.
        if status >= 500 or calls > CALLS_PER_COST * paid.work or stored > paid.stored + 8192:
            wrong.append((operation, path, status, paid, calls, stored))
        tried.add(operation)
    assert wrong == []
    assert tried == {
        operation["operationId"]
        for methods in document["paths"].values()
        for operation in methods.values()
        if isinstance(operation, dict) and {} in operation["security"]
    }


def test_each_live_message_is_charged(app, redis_server):
    game, node = app.played(**SHORT), app.node(rate_limit=600)
    for _ in range(35):
        assert "game_ended" in node.call("GET", f"{game.path}/events", headers=LIVE).text
    (spent,) = map(int, redis_server.client.mget(redis_server.client.keys("*:limit")))
    assert 1000 <= spent <= 35 * (rate_limit.REQUEST_COST + 2 * rate_limit.MESSAGE_COST)


def capped(app, client, megabytes):
    client.config_set("maxmemory", client.info("memory")["used_memory"] + (megabytes << 20))
    node = at(app, "192.0.2.1", rate_limit=10**6)
    node.services.limits.measure_memory()
    return node


def test_disputes_stop_at_a_share_of_memory_and_a_new_day_does_not_renew_it(app, redis_server):
    client, games = redis_server.client, [app.create(*"ABCDEFGH") for _ in range(4)]
    seats = ((game, token) for game in games for token in game.seats)
    node = capped(app, client, 4)

    def complain_again():
        client.delete("x", *client.keys("*:stored"))
        game, token = next(seats)
        game.api = node
        return complain(game, token, receipts=game.receipts * 170)

    assert 8 <= successes(complain_again, 30) <= 20
    assert "for this year" in complain_again().json()["detail"]
    at(app, "192.0.2.2", rate_limit=600).played(**SHORT)


def test_entering_and_leaving_stops_at_the_years_share(app, redis_server):
    client, token = redis_server.client, app.register("Ann")["token"]
    cup = Cup(app, token, [], lambda: None)
    cup.api = capped(app, client, 1)

    def again():
        client.delete("x", *client.keys("*:stored"))
        cup.send("withdraw", token)
        return cup.send("enter", token)

    assert 20 < successes(again, 500) < 500
    assert "for this year" in again().json()["detail"]


def test_a_long_action_is_cut_off_before_it_fills_redis_and_a_repeat_goes_on(app, redis_server):
    game = app.create(**LOOP)
    game.api = capped(app, redis_server.client, 4)
    cut = game.send("play", game.host, key="k")
    assert (cut.status_code, 1000 < game.view()["version"] < 7000) == (503, True)
    redis_server.client.config_set("maxmemory", 0)
    game.api = app
    assert ok(game.send("play", game.host, key="k"))["game"]["status"] == "ended"


@pytest.mark.parametrize(("path", "used"), [("/record", 1), ("", 2)], ids=["refused", "small"])
def test_an_address_over_its_limit_takes_turns(app, monkeypatch, path, used):
    game, node, waits = app.played(**LONG), app.node(rate_limit=600), []
    monkeypatch.setattr("time.sleep", waits.append)
    monkeypatch.setattr("time.monotonic", lambda: 1000.0)
    limiter = node.services.limits.limiter("127.0.0.1")
    limiter.after_writing(used * 600_000 // rate_limit.WRITE_COST)
    statuses = {node.call("GET", game.path + path).status_code for _ in range(3)}
    assert (statuses, waits) == ({429 if path else 200}, pytest.approx([0, 0.005, 0.01]))
