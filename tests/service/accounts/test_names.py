"""Which names are the same, and finding people by them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from events.redis import keys
from events.schema.names import name_key
from service.operations.erasure import SeveralPlayers
from tests.support.api import refusal
from tests.support.app import OPERATOR

TYPED = json.loads((Path(__file__).parents[2] / "cases/typed.json").read_text("utf-8"))
SAME = [
    *TYPED["same_name"]["pairs"],
    ["IŞIK", "Işık"],
    ["O`Dell", "Oʼdell"],
    ["D´Arcy", "d'arcy"],
    ["Anne-Mie", "Anne‑Mie"],
    ["Mia\u00a0\u2003Lund", "Mia\u2800Lund"],
    ["Nina", "\u039dina"],
    ["Eva", "\u0415\u03bd\u0430"],
    ["ANNA", "\u0391\u039d\u039d\u0391"],
    ["Ivan", "\u0406van"],
    ["HANA", "\u041d\u0410N\u0410"],
    ["Игорь", "Игoрь"],
    ["ΝΙΚΟΣ", "νικος"],
    ["Zoë", "Z\u043e\u0451"],
]
DIFFERENT = [
    *TYPED["different_names"]["pairs"],
    ["Ian", "Lan"],
    ["Bob0", "Bobo"],
    ["Søren", "Soren"],
    ["پری", "ثری"],
    ["מתן", "מתו"],
    ["ดาว", "คาว"],
    ["가나", "간아"],
    ["Инна", "Йнна"],
]
SEARCHES = [
    *TYPED["search"]["pairs"],
    ["luk", "Łukasz"],
    ["LUND mi", "Mia Lund"],
    ["민주", "민준"],
    ["민수", "김민수"],
    ["太郎", "山田太郎"],
    ["山田 太", "山田太郎"],
    ["はなこ", "Suzukiはなこ"],
    ["ใจดี", "สมชายใจดี"],
]


def standings(app, **query):
    return [row["name"] for row in app.get("/v1/standings", **query)["standings"]]


@pytest.mark.parametrize(("first", "second"), SAME)
def test_one_name_in_two_spellings(app, first, second):
    app.register(first)
    game = app.create(first, "Opponent", listed=True)
    app.project()
    assert refusal(app.call("POST", "/v1/players", {"name": second})) == (409, "name_taken")
    assert standings(app, name=second) == [first]
    assert [found["id"] for found in app.get("/v1/games", name=second)["games"]] == [game.id]


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_two_names(first, second):
    assert name_key(first) != name_key(second)


@given(st.text(st.characters(min_codepoint=0x410, max_codepoint=0x45F), min_size=1))
def test_case_never_makes_another_name(name):
    assert name_key(name.upper()) == name_key(name.lower()) == name_key(name)


@pytest.mark.parametrize("name", TYPED["not_names"]["names"])
def test_a_name_that_draws_nothing_is_refused(app, name):
    assert refusal(app.call("POST", "/v1/players", {"name": name})) == (422, "invalid_input")


def test_search_finds_the_start_of_any_word(any_app):
    names = {name for _, name in SEARCHES}
    for name in [*names, "Lund Other", "Belmont"]:
        any_app.register(name)
    for typed, name in SEARCHES:
        assert standings(any_app, search=typed) == [name]
    assert standings(any_app, search="ukasz") == []


def test_a_game_is_found_by_part_of_a_name_that_has_no_spaces(app):
    game = app.create("山田太郎", "김민수", listed=True)
    app.project()
    for typed in ("太郎", "田太郎", "민수", "수"):
        assert [found["id"] for found in app.get("/v1/games", search=typed)["games"]] == [game.id]


def test_an_index_with_only_whole_words_is_completed_and_erased_whole(any_app, store):
    player = any_app.register("山田太郎")
    store.call("ZREM", keys.PLAYER_INDEX(), "built|2", f"word|太郎\n{player['id']}")
    assert standings(any_app, search="太郎") == ["山田太郎"]
    any_app.services.eraser.erase_player(player["id"], OPERATOR)
    assert "郎".encode() not in b"".join(store.call("ZRANGE", keys.PLAYER_INDEX(), 0, -1))


def registered_by_the_release(app, name, id):
    """The release kept no index, and told these names apart."""
    row = json.dumps(
        {"id": id, "name": name, "token_digest": id}, ensure_ascii=False, separators=",:"
    )
    app.store.call("HSET", keys.PLAYERS(), id, row)
    app.store.call("HSET", keys.PLAYER_NAMES(), name.casefold(), id)
    app.store.call("HSET", keys.PLAYER_TOKENS(), id, id)


def test_two_released_players_of_one_name_both_stay(any_app, store):
    app, ids = any_app, ["a" * 20, "b" * 20]
    for id, name in zip(ids, ["O'Dell", "O’Dell"], strict=True):
        registered_by_the_release(app, name, id)
    assert standings(app, name="o’dell") == standings(app, search="dell") == ["O'Dell", "O’Dell"]

    with pytest.raises(SeveralPlayers) as several:
        app.services.eraser.erase_name("O'DELL", OPERATOR)
    assert [player.id for player in several.value.players] == ids
    assert len(standings(app, name="O'Dell")) == 2

    app.services.eraser.erase_player(ids[0], OPERATOR)
    assert refusal(app.call("POST", "/v1/players", {"name": "O'Dell"})) == (409, "name_taken")
    app.services.eraser.erase_name("O'Dell", OPERATOR)
    kept = [store.call("HGETALL", key()) for key in (keys.PLAYERS, keys.PLAYER_NAMES)]
    assert "ell" not in repr([kept, store.call("ZRANGE", keys.PLAYER_INDEX(), 0, -1)])
    app.register("O'Dell")


def test_erase_lists_the_players_that_a_name_means(service):
    token = service.token("app")
    twins = [
        service.post("/v1/players", {"name": "Twin", "external_id": f"twin {n}"}, token)
        for n in (1, 2)
    ]
    ran = service.war("erase", "--name", "twin")
    assert ran.returncode == 1
    for twin in twins:
        assert f"{twin['id']}  Twin  (external id {twin['external_id']})" in ran.stderr
    assert standings(service, name="Twin") == ["Twin", "Twin"]
