"""Work is charged by its cost to the address that caused it, and people who play do not notice."""

from contextlib import ExitStack

import pytest

from events.redis import keys
from service.limits import admission
from tests.service.games.test_clock import wait
from tests.support.api import refusal

TWO = {"seats": ["Ann", "Bob"]}
LOOP = {"hands": ["AS 2C", "3C KS"], "rules": {"reshuffle": False}}
LONG = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False, "max_rounds": 600}}
LIVE = {"Accept": "text/event-stream"}
TOO_FAST = (429, "rate_limited")


def at(app, address, **settings):
    """A worker that is called from this address."""
    node = app.node(proxies=1, **settings)
    node.http.headers["X-Forwarded-For"] = address
    return node


def successes(send, most):
    """How many requests succeed before one is refused."""
    for count in range(most):
        if (response := send()).status_code == 429:
            assert refusal(response) == TOO_FAST
            return count
    pytest.fail(f"none of {most} requests was refused")


def test_creating_is_limited_over_all_nodes_and_a_repeat_is_not(any_app):
    one, two = any_app.node(rate_limit=2), any_app.node(rate_limit=2)
    first = one.post("/v1/games", TWO, key="k" * 16)
    two.register("Ann")
    refused = one.call("POST", "/v1/games", TWO)
    assert refusal(refused) == TOO_FAST
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert two.post("/v1/games", TWO, key="k" * 16) == first
    assert len(list(any_app.services.games.ids())) == 1


def test_large_reads_and_writes_are_refused_at_the_limit_except_for_staff(app):
    limited, untouched = app.node(rate_limit=9), app.create(**LONG)
    game = limited.played(**LONG)
    assert 2000 < game.receipts[-1]["version"] < 3000
    game.get("/record")
    for route in ("/record", "/audit", "?version=1000", "/rounds/600", "/events?limit=1000"):
        assert limited.call("GET", game.path + route).status_code == 429
        assert limited.call("GET", game.path + route, token=app.token("support")).status_code == 200
    assert game.view(version=999)["version"] == 999
    untouched.api = limited
    assert untouched.send("play", untouched.host).status_code == 429
    assert untouched.view()["version"] == 3
    untouched.deal(), untouched.flip(0)


@pytest.mark.parametrize(("rounds", "units"), [(200, 12), (30, 12), (10, 24)])
def test_a_game_costs_as_much_in_small_steps_as_in_large(app, rounds, units):
    game = app.node(rate_limit=12).create(**LOOP)
    requests = successes(lambda: game.send("play", game.host, rounds=rounds), 300)
    assert units - 2 <= (game.view()["version"] * 3 + requests * 25) / 1000 <= units + 2.5


def test_an_event_stream_pays_for_its_backlog(app):
    game, limited = app.played(**LONG), app.node(rate_limit=4)
    assert successes(lambda: limited.call("GET", f"{game.path}/events", headers=LIVE), 9) == 2


def test_a_stream_that_goes_over_the_limit_waits_and_then_misses_nothing(app, redis_server):
    game, limited = app.played(**LONG), app.node(rate_limit=1)
    with limited.http.stream("GET", f"{game.path}/events", headers=LIVE) as response:
        text = ""
        for part in response.iter_text():
            text += part
            if part.startswith(": still here"):
                redis_server.client.delete(*redis_server.client.keys("*:limit"))
    assert ": still here" in text
    assert text.count("\nid: ") == game.receipts[-1]["version"]


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("GET", "/rounds/9999", None),
        ("GET", "?round=9999", None),
        ("GET", "?at=2001-01-01T00:00:00Z", None),
        ("GET", "/events?after=1500&limit=1", None),
        ("POST", "/actions", {"type": "join", "name": "Cy"}),
    ],
)
def test_unpacking_an_archived_game_is_charged_though_the_request_fails(app, method, route, body):
    game, limited = app.played(**LONG), app.node(rate_limit=4)
    list(app.services.archiver.run(0))
    assert successes(lambda: limited.call(method, game.path + route, body), 30) > 0


def test_the_clocks_work_is_charged_to_the_creator_and_stops_at_half_their_limit(any_app):
    app = any_app
    gone, other = at(app, "192.0.2.1", rate_limit=20), at(app, "192.0.2.2", rate_limit=20)
    loops = [gone.create(turn_seconds=1, **LOOP) for _ in range(5)]
    honest = other.create(turn_seconds=1, **LOOP)
    for game in (*loops, honest):
        game.deal()
    worker = app.node(rate_limit=20)
    for _ in range(20):
        wait(worker, 1)
    assert honest.view()["round"] == 21
    assert 20 <= sum(game.view()["round"] - 1 for game in loops) <= 30
    gone.create(), loops[0].flip(0)


def test_no_address_is_stored_and_a_games_payer_goes_when_it_ends(app, redis_server):
    game = at(app, "192.0.2.1", rate_limit=20).create()
    payers = keys.of_game(game.id).payers
    assert redis_server.client.hkeys(payers) == [game.id.encode()]
    assert b"192.0" not in b"".join(
        [*redis_server.client.keys(), *redis_server.client.hvals(payers)]
    )
    game.play()
    assert not redis_server.client.exists(payers)


def test_an_address_cannot_fill_redis_however_slowly_it_writes(app, redis_server):
    client, writer = redis_server.client, at(app, "192.0.2.1", rate_limit=100_000)
    client.config_set("maxmemory", client.info("memory")["used_memory"] + (40 << 20))

    def play():
        writer.services.limits.measure_memory()
        made = writer.call("POST", "/v1/games", {**TWO, **LOOP})
        if not made.is_success:
            return made
        path, host = f"/v1/games/{made.json()['game']['id']}/actions", made.json()["tokens"]["host"]
        return writer.call("POST", path, {"type": "play", "rounds": 2500}, host)

    assert successes(play, 10) == 2
    assert "share of the service's memory" in play().json()["detail"]
    neighbour = at(app, "192.0.2.2", rate_limit=600)
    neighbour.services.limits.measure_memory()
    neighbour.played()


@pytest.mark.slow
def test_a_school_behind_one_address_is_not_refused_in_its_busiest_minute(app, seeded):
    school = app.node(rate_limit=600)
    for number in range(30):
        school.register(f"Pupil {number}")
        game = school.create()
        view = game.deal()["game"]
        for _ in range(20):
            view = game.flip(view["waiting"][0])["game"]
        game.play(), game.get("/events", limit=1000), game.get("/record"), game.audit()
    (spent,) = map(int, (app.store.call("GET", key) for key in app.store.scan("*:limit")))
    assert spent < 300_000


def test_an_ipv6_network_is_one_address_and_a_forwarded_one_counts_only_behind_a_proxy(app):
    def statuses(node, *addresses):
        return [
            node.call("POST", "/v1/games", TWO, headers={"X-Forwarded-For": a}).status_code
            for a in addresses
        ]

    behind_proxy = app.node(rate_limit=1, proxies=1)
    assert statuses(behind_proxy, "2001:db8::1", "2001:db8::2", "2001:db8:1::1") == [201, 429, 201]
    assert statuses(app.node(rate_limit=1), "192.0.2.1", "192.0.2.2") == [201, 429]


def test_a_request_that_has_written_is_not_refused(app):
    limiter = app.node(rate_limit=1).services.limits.limiter("127.0.0.1")
    limiter.after_writing(1000)
    limiter.replay(1000)
    assert app.node(rate_limit=4).call("POST", "/v1/games", TWO).status_code == 429


def test_each_address_has_a_share_of_the_viewers_and_staff_have_places_kept(app, monkeypatch):
    for name, value in {"PLACES": 16, "KEPT_FOR_STAFF": 13}.items():
        monkeypatch.setattr(admission, name, value)
    node, events = app.node(rate_limit=600, proxies=1), f"{app.create().path}/events"
    staff = {"Authorization": f"Bearer {app.token('feed')}"}

    def watch(address, path=events, **headers):
        headers |= {**LIVE, "X-Forwarded-For": address}
        return viewers.enter_context(node.http.stream("GET", path, headers=headers)).status_code

    for _ in range(2):
        with ExitStack() as viewers:
            assert [watch("192.0.2.1") for _ in range(3)] == [200, 200, 503]
            assert [watch("192.0.2.2") for _ in range(2)] == [200, 503]
            kept = [watch("192.0.2.1", "/v1/feed", **staff) for _ in range(14)]
            assert kept == [200] * 13 + [503]


def test_a_minute_that_began_while_the_clock_was_ahead_ends(app, redis_server):
    app.node(rate_limit=1).create()
    redis_server.client.expire(*redis_server.client.keys("*:limit"), 365 * 24 * 3600)
    app.node(rate_limit=1).create()
    assert 0 < redis_server.client.ttl(*redis_server.client.keys("*:limit")) <= 60
