"""Plays a game through the package `war_client`, which openapi-python-client has generated."""

import sys
from datetime import datetime

from war_client import AuthenticatedClient, Client, models
from war_client.api.playing import act, create_game
from war_client.api.replay_and_evidence import list_events

url = sys.argv[1]
order = models.NewGame(
    seats=["Ann", models.SeatObject(bot=True)], rules=models.Rules(max_rounds=5), format_=2
)
created = create_game.sync(client=Client(url), body=order)
game, seat = created.game.id, AuthenticatedClient(url, created.tokens.seats[0])

refused = act.sync(game, client=seat, body=models.Flip("flip"))
assert refused.code is models.ProblemCode.NOT_DEALT

last = act.sync(game, client=seat, body=models.Deal("deal")).events[-1]
while not isinstance(last, models.GameEndedEvent):
    last = act.sync(game, client=seat, body=models.Flip("flip")).events[-1]
assert isinstance(last.time, datetime)

events = list_events.sync(game, client=Client(url)).events
flipped = [event.data.card for event in events if isinstance(event, models.CardFlippedEvent)]
print(game, last.data.winner, *flipped)
