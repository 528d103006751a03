"""An app's users: external ids, and replacing a token."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from events.redis import keys
from service.cli.operator.reapplying import reapply
from service.operations import backup_file
from tests.support.api import refusal
from tests.support.app import OPERATOR, App
from tests.support.damage import going_back

KEY = "a key that is long enough"


def enrol(app, token, external_id, name="Sam"):
    return app.post("/v1/players", {"name": name, "external_id": external_id}, token)


def replace(app, player, token, key=None):
    return app.call("POST", f"/v1/players/{player['id']}/token", token=token, key=key)


def test_an_external_id_is_unique_and_its_name_is_not(any_app):
    app, token = any_app, any_app.token("app")
    first, second = enrol(app, token, "user 1, é"), enrol(app, token, "USER 1, É")
    app.register("Sam")
    again = app.call("POST", "/v1/players", {"name": "Other", "external_id": "user 1, é"}, token)
    assert refusal(again) == (409, "external_id_taken")
    assert app.get("/v1/players", token, external_id="user 1, é") == {
        "players": [{"id": first["id"], "name": "Sam", "external_id": "user 1, é"}]
    }
    assert app.get("/v1/players", token, external_id="nobody") == {"players": []}
    assert app.get("/v1/me", second["token"])["player"] == {"id": second["id"], "name": "Sam"}
    assert len(app.get("/v1/standings", name="sam")["standings"]) == 3


def test_registering_twice_with_one_key_makes_one_player(app):
    token, body = app.token("app"), {"name": "Sam", "external_id": "1"}
    assert app.post("/v1/players", body, token, KEY) == app.post("/v1/players", body, token, KEY)
    other = app.call("POST", "/v1/players", body | {"external_id": "2"}, token, KEY)
    assert refusal(other) == (422, "idempotency_key_reused")


@pytest.mark.parametrize("external_id", ["", "x" * 129, "a\nb", 17])
def test_a_bad_external_id_is_refused(app, external_id):
    body = {"name": "Sam", "external_id": external_id}
    response = app.call("POST", "/v1/players", body, app.token("app"))
    assert refusal(response) == (422, "invalid_input")


def test_only_staff_see_an_external_id_and_erasure_takes_it(app, redis_server):
    token = app.token("app")
    player = enrol(app, token, "customer-4711")
    app.match(player, app.register("Bob"), rules={"max_rounds": 2}, listed=True)
    app.project()
    paths = [f"/v1/players/{player['id']}", "/v1/standings", "/v1/games"]
    for path in paths:
        for caller in (None, player["token"], app.token("feed")):
            assert "external_id" not in app.call("GET", path, token=caller).text
        assert "customer-4711" in app.call("GET", path, token=app.token("support")).text

    app.services.eraser.erase_player(player["id"], OPERATOR)
    assert not any("4711" in app.call("GET", path, token=token).text for path in paths)
    assert redis_server.client.hlen(keys.EXTERNAL_IDS()) == 0
    assert refusal(replace(app, player, token)) == (404, "player_not_found")
    assert enrol(app, token, "customer-4711")["id"] != player["id"]


def test_the_old_token_stops_but_can_repeat_its_request(any_app):
    app = any_app
    player, game = app.register("Ann"), app.create(None, "Bob")
    game.act("join", player["token"])
    new = replace(app, player, player["token"], KEY).json()["token"]

    assert app.get("/v1/me", new)["player"]["id"] == player["id"]
    assert refusal(app.call("GET", "/v1/me", token=player["token"])) == (401, "unknown_token")
    assert replace(app, player, player["token"], KEY).json() == {"token": new}
    for key in (None, "another key, long enough"):
        assert refusal(replace(app, player, player["token"], key)) == (401, "unknown_token")
    game.deal()
    game.flip(0)
    (entry,) = app.get("/v1/journal", app.token("admin"), type="player_token_replaced")["entries"]
    assert entry["actor"] == {"role": "player", "id": player["id"]}


def test_an_app_replaces_only_its_own_users_tokens(app):
    token, stranger = app.token("app"), app.register("Ann")
    assert refusal(replace(app, stranger, token)) == (403, "forbidden")
    assert replace(app, stranger, app.token("admin")).status_code == 200
    assert replace(app, enrol(app, token, "1"), token).status_code == 200


def test_of_replacements_at_once_one_token_is_left(app):
    token = app.token("app")
    player = enrol(app, token, "1")
    with ThreadPoolExecutor(6) as pool:
        made = list(pool.map(lambda _: replace(app, player, token).json()["token"], range(6)))
    assert [app.call("GET", "/v1/me", token=each).status_code for each in made].count(200) == 1
    assert app.store.call("HLEN", keys.PLAYER_TOKENS()) == 1


def test_a_saved_journal_stops_a_token_that_a_restore_brought_back(app, redis_server):
    player, admin, services = app.register("Ann"), app.token("admin"), app.services
    go_back = going_back(redis_server.client)
    replace(app, player, player["token"])
    saved = list(services.journal.everything())
    go_back()
    assert app.get("/v1/me", player["token"])

    reapply(saved, services, OPERATOR)
    assert refusal(app.call("GET", "/v1/me", token=player["token"])) == (401, "unknown_token")
    fresh = replace(app, player, admin).json()["token"]
    reapply(saved, services, OPERATOR)
    assert app.get("/v1/me", fresh)


def test_an_app_creates_free_of_the_limit(real_store, tmp_path):
    app = App(real_store, tmp_path, rate_limit=2)
    token = app.token("app")
    for number in range(5):
        enrol(app, token, str(number))
        app.post("/v1/games", {"seats": [None, None]}, token)
    made = [app.call("POST", "/v1/games", {"seats": [None, None]}).status_code for _ in range(3)]
    assert made == [201, 201, 429]


def test_an_external_id_that_was_erased_during_a_backup_is_not_restored(
    app, redis_server, tmp_path
):
    admin, body = app.token("admin"), {"name": "Ann", "external_id": "ann@example.com"}
    ann = app.post("/v1/players", body, admin)

    def frames():
        for frame in app.services.begin_backup().frames(""):
            yield frame
            if getattr(frame, "key", "") == keys.EXTERNAL_IDS():
                app.services.eraser.erase_player(ann["id"], OPERATOR)

    backup_file.write(tmp_path / "backup", 1, frames())
    redis_server.client.flushall()
    app.services.restorer.run(tmp_path / "backup", app.services.signer.public_key)
    assert not redis_server.client.exists(keys.EXTERNAL_IDS())
    assert app.post("/v1/players", body, admin)["id"] != ann["id"]


def test_a_repeat_does_not_pass_for_registering_an_erased_player_again(app):
    ann = app.post("/v1/players", {"name": "Ann"}, key=KEY)
    app.services.eraser.erase_player(ann["id"], OPERATOR)
    again = app.call("POST", "/v1/players", {"name": "Ann"}, key=KEY)
    assert refusal(again) == (422, "idempotency_key_reused")
