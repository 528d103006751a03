"""A token that is revoked, replaced or erased does nothing more, even in a request under way."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.live import hub, viewer
from tests.support.api import ok, refusal
from tests.support.app import OPERATOR
from tests.support.waiting import eventually

UNKNOWN = (401, "unknown_token")
GROUP = "/v1/feed/groups/warehouse"


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr("service.live.waiting._LOOK_AGAIN_SECONDS", 0.05)
    monkeypatch.setattr(hub, "_SHARE_SECONDS", 0.05)
    monkeypatch.setattr(viewer, "_TOKEN_CHECK_SECONDS", 1)


def post_late(app, path, body, token, meanwhile):
    """Sends the headers, runs `meanwhile`, and only then sends the body."""

    class LateBody(io.BytesIO):
        def read(self, size):
            meanwhile()
            return super().read(size)

    content = json.dumps(body).encode()
    reply = app.flask.test_client().post(
        path,
        data=content,
        headers={"Authorization": f"Bearer {token}"},
        environ_overrides={"wsgi.input": LateBody(content)},
    )
    return reply.status_code, reply.json.get("code")


def stop(app, player, how):
    if how == "replaced":
        app.post(f"/v1/players/{player['id']}/token", token=player["token"])
    else:
        app.services.eraser.erase_player(player["id"], OPERATOR)


def test_an_admin_who_is_revoked_before_the_body_voids_nothing(app):
    game, admin = app.played(rules={"max_rounds": 1}), app.token("admin")
    dispute = app.post(f"{game.path}/disputes", {"claim": "Unfair"}, game.seats[0])["dispute"]
    path, ruling = f"/v1/disputes/{dispute['id']}/ruling", {"outcome": "void", "reason": "Yes"}
    reply = post_late(app, path, ruling, admin, lambda: app.services.staff.revoke(admin, OPERATOR))
    assert reply == UNKNOWN
    assert not game.view()["voided"]


@pytest.mark.parametrize("how", ["replaced", "erased"])
def test_a_player_who_is_stopped_before_the_body_takes_no_seat(app, how):
    player = app.register("Ann")
    game = app.create({"player": player["id"]}, "Bob")
    path, before = f"{game.path}/actions", game.view()["version"]
    reply = post_late(app, path, {"type": "join"}, player["token"], lambda: stop(app, player, how))
    assert reply == UNKNOWN
    assert game.view()["version"] == before


def test_a_join_that_is_stored_after_the_erasure_leaves_no_name(app, monkeypatch):
    player, game = app.register("Quixote"), app.create(None, "Bob", listed=True)
    append = app.services.games.append

    def erase_and_append(*arguments):
        stop(app, player, "erased")
        append(*arguments)

    monkeypatch.setattr(app.services.games, "append", erase_and_append)
    assert refusal(game.send("join", player["token"])) == UNKNOWN
    app.project()
    assert [seat["name"] for seat in game.view()["seats"]] == [None, "Bob"]
    assert app.get("/v1/games", search="quixote")["games"] == []


def test_a_revoked_admin_cannot_repeat_a_request_to_get_a_players_token(app):
    admin, path = app.token("admin"), f"/v1/players/{app.register('Ann')['id']}/token"
    app.post(path, token=admin, key="once")
    app.services.staff.revoke(admin, OPERATOR)
    assert refusal(app.call("POST", path, token=admin, key="once")) == UNKNOWN


@pytest.mark.parametrize("event_comes", [True, False])
@pytest.mark.parametrize(
    "asked",
    [
        ("GET", "/v1/feed?wait=30", None),
        ("POST", f"{GROUP}/pull", {"consumer": "a", "wait": 30}),
    ],
    ids=["feed", "group"],
)
def test_a_long_poll_ends_with_nothing_when_its_token_is_revoked(app, asked, event_comes):
    token, other = app.token("feed"), app.token("feed")
    ok(app.call("PUT", GROUP, token=other))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(app.call, *asked, token)
        eventually(lambda: app.services.hub._watches)
        app.services.staff.revoke(token, OPERATOR)
        if event_comes:
            app.create()
        assert refusal(waiting.result(10)) == UNKNOWN
    deliveries = app.post(f"{GROUP}/pull", {"consumer": "b"}, other)["deliveries"]
    assert [delivery["attempt"] for delivery in deliveries] == [1, 1, 1] * event_comes


@pytest.mark.parametrize("event_comes", [True, False])
@pytest.mark.parametrize(
    ("how", "of"),
    [("replaced", "game"), ("erased", "game"), ("revoked", "game"), ("revoked", "feed")],
)
def test_a_stream_ends_with_nothing_more_when_its_token_is_stopped(app, how, of, event_comes):
    game, player, staff = app.create(), app.register("Cy"), app.token("admin")
    path = "/v1/feed" if of == "feed" else f"{game.path}/events"
    token = staff if how == "revoked" else player["token"]
    headers = {"Accept": "text/event-stream", "Authorization": f"Bearer {token}"}
    with app.http.stream("GET", path, headers=headers) as live, ThreadPoolExecutor(1) as pool:
        texts = live.iter_text()
        assert "game_created" in next(texts) + next(texts)
        if how == "revoked":
            app.services.staff.revoke(staff, OPERATOR)
        else:
            stop(app, player, how)
        if event_comes:
            game.deal()
        try:
            assert pool.submit(next, texts, None).result(10) is None
        finally:
            app.services.hub.close()
