"""Plays a game through the package `war_client`, which openapi-generator has generated."""

import sys

import pytest
import war_client as war


def client(token=None):
    return war.ApiClient(war.Configuration(sys.argv[1], access_token=token))


order = {"seats": ["Ann", {"bot": True}], "rules": {"max_rounds": 5}, "format": 2}
created = war.PlayingApi(client()).create_game(war.NewGame.from_dict(order))
game, seat = created.game.id, war.PlayingApi(client(created.tokens.seats[0]))


def act(action):
    return seat.act(game, war.Action(action)).events[-1].actual_instance


with pytest.raises(war.ApiException) as refused:
    act(war.Flip(type="flip"))
assert refused.value.data.code == "not_dealt"

last = act(war.Deal(type="deal"))
while not isinstance(last, war.GameEndedEvent):
    last = act(war.Flip(type="flip"))

evidence = war.ReplayAndEvidenceApi(client())
events = [event.actual_instance for event in evidence.list_events(game).events]
flipped = [event.data.card for event in events if isinstance(event, war.CardFlippedEvent)]
print(game, last.data.winner, *flipped)
