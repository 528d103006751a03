"""An offer of a rematch lapses when its game can never be played."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from events.redis import keys
from tests.support.api import ok, refusal


def offer(game, next_game, seat=0):
    body = {"game": next_game.id}
    return ok(game.api.call("PUT", f"{game.path}/rematch", body, game.seats[seat]))["game"]


def offered(game):
    return game.get("/rematch", game.seats[1])["game"]


ENDINGS = {
    "cancelled": lambda app, game: game.act("cancel", game.host),
    "abandoned": lambda app, game: game.act("resign", game.seats[0]),
    "lost": lambda app, game: app.services.redis.call("DEL", keys.GAME(0, game.id)),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_offer_whose_game_is_never_dealt_gives_way_to_the_next(any_app, ending):
    game = any_app.played(rules={"max_rounds": 1})
    first, second, third = (any_app.create("Ann", None) for _ in range(3))
    assert offer(game, first) == offer(game, second) == offered(game) == first.id

    ENDINGS[ending](any_app, first)
    assert offered(game) is None
    assert offer(game, second, seat=1) == offer(game, third) == offered(game) == second.id


def test_an_offer_that_was_played_stands(any_app):
    game, played = (any_app.played(rules={"max_rounds": 1}) for _ in range(2))
    offer(game, played)
    assert offer(game, any_app.create(None, None)) == offered(game) == played.id


def test_anyone_finds_the_new_table_only_if_a_seat_was_open_to_anyone(app):
    reserved = {"player": app.register("Rey")["id"]}
    invited, private, waiting = (app.create("Ann", seat) for seat in (None, reserved, None))
    table = app.create(None, None)
    for game in (invited, private):
        game.act("cancel", game.host)
        offer(game, table)
    assert invited.get("/rematch")["game"] == table.id
    for game in (private, waiting, app.played(rules={"max_rounds": 1})):
        assert refusal(app.call("GET", f"{game.path}/rematch")) == (401, "token_required")
    assert app.call("PUT", f"{invited.path}/rematch", {"game": table.id}).status_code == 401


def test_players_who_replace_an_offer_at_once_meet_at_one_table(service):
    game = service.played(*"ABCDEFGH", rules={"max_rounds": 1})
    for _ in range(5):
        tables = [service.create(None, None) for _ in range(8)]
        with ThreadPoolExecutor(8) as pool:
            answers = set(pool.map(offer, [game] * 8, tables, range(8)))
        (chosen,) = [table for table in tables if table.id in answers]
        assert answers == {offered(game)}
        chosen.act("cancel", chosen.host)
