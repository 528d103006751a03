"""What a product's own backend does through the API, for the users who come to the page."""

from secrets import token_hex

from tests.support.api import Game


def app_user(site, token, name):
    return site.post("/v1/players", {"name": name, "external_id": token_hex(8)}, token)


def app_game(site, token, *players, **fields):
    """A game with a seat reserved for each."""
    seats = [{"player": player["id"]} for player in players]
    return Game(site, site.post("/v1/games", {"seats": seats, **fields}, token))


def seated_game(site, token, *players, **fields):
    """A game in which each has taken the seat that was reserved for them."""
    game = app_game(site, token, *players, **fields)
    for player in players:
        game.act("join", player["token"])
    return game
