"""`war simulate`."""

import random

import click
from marshmallow import ValidationError
from more_itertools import side_effect

from events.schema.event_types import Rules
from events.schema.options import MAX_SEATS, MIN_SEATS
from service.api.http.problems import flatten, in_words
from service.api.routes import games as game_routes
from service.cli import terminal
from service.cli.typed import json_value
from service.games.rules.simulate import simulate as play_games


def _rules(text: str) -> Rules:
    try:
        rules: Rules = game_routes.Rules().load(json_value(text))
    except ValidationError as error:
        raise ValueError(terminal.plain(in_words(flatten(error.messages)))) from None
    return rules


@click.command(context_settings={"show_default": True, "auto_envvar_prefix": "WAR"})
@click.option("--games", type=click.IntRange(1), default=1000, help="How many games to play.")
@click.option("--players", type=click.IntRange(MIN_SEATS, MAX_SEATS), default=2, help="Seats.")
@click.option("--rules", default="{}", type=_rules, metavar="JSON", help="Options, as in the API.")
@click.option("--seed", type=int, help="Gives the same games every time.")
@terminal.json_option
def simulate(games: int, players: int, rules: Rules, seed: int | None, as_json: bool) -> None:
    """Play many games under the real rules, with no storage."""
    source = random.Random(seed)
    seeds = (source.randbytes(32).hex() for _ in range(games))
    with terminal.progress("Playing", games) as step:
        figures = play_games(side_effect(lambda _: step(), seeds), players, rules)
    if as_json:
        terminal.print_json(figures)
        return
    click.echo(
        "Games:              {games:,}\n"
        "Rounds:             mean {mean_rounds:.1f}, standard deviation {stdev_rounds:.0f}, "
        "median {median_rounds:.0f}, longest {max_rounds}\n"
        "Rounds with a war:  mean {mean_war_rounds:.1f}\n"
        "War on first flip:  {first_flip_war_rate:.1%} of games\n"
        "Wins by seat:       {wins_by_seat}, and {draws} drawn".format(**figures)
    )
