"""Routes over all games: finding them, standings and statistics."""

from collections.abc import Iterator
from typing import Any

from events.consumers import cursor as cursors
from events.schema.names import is_found_by, words_of
from events.schema.options import MAX_SEATS
from events.turns import taking_turns
from projections import game_index, leagues, statistics
from projections.game.views import View
from projections.projection import Projection
from projections.read_model import ReadModel
from projections.standings import Standings, Table
from service.accounts.accounts import NoSuchPlayer
from service.accounts.directory import Player
from service.api.http import queries, replies
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.sections import PLAYERS
from service.api.routes.players import player_view
from service.limits.rate_limit import ROW_COST

routes = Routes(PLAYERS)

_SEARCHED_NAME_COST = 7


@routes.add("GET", "/v1/games", replies.GamePage, query=queries.Games, refusals=[429])
def find_games(context: RequestContext, limit: int, **filters: Any) -> View:
    """Find games, newest first.

    Anyone finds listed games. A registered player's token adds their own, and an app, support or
    admin token all. `name` is a whole name in any case, and `search` the start of any word of one.
    `tag` is `key:value`, and may be repeated. `player` has a seat, or one reserved. `from` and `to`
    bound the time of creation. With `search` or several filters, a page may be short and have a
    `next`.
    """
    audiences = [game_index.LISTED]
    if context.caller.finds_anyone:
        audiences.append(game_index.UNLISTED)
    elif context.caller.player:
        audiences.append(context.caller.player)
    model, progress = _read_model(context, game_index.GameIndex)
    cost = MAX_SEATS * _SEARCHED_NAME_COST if "search" in filters else ROW_COST
    games, more = game_index.find(
        model,
        audiences,
        limit,
        on_rows=lambda rows: context.limiter.on_read(rows * cost),
        **filters,
    )
    views = [game.view() for game in games]
    if context.caller.finds_anyone:
        context.services.accounts.add_external_ids(views)
    return {
        "games": views,
        "next": more and cursors.wrap(more),
        "checkpoint": progress,
    }


@routes.add(
    "GET", "/v1/players/<player>", replies.Player, query=queries.League, refusals=[404, 429]
)
def show_player(context: RequestContext, player: str, league: str | None = None) -> View:
    """A registered player's rank, wins, losses, draws and wars won, in all or in one league."""
    found = context.services.accounts.player(player)
    if found is None:
        raise NoSuchPlayer
    table, progress = _table(context, league)
    return {**_rows(context, table, [found])[0], "checkpoint": progress}


@routes.add("GET", "/v1/standings", replies.StandingPage, query=queries.Standings, refusals=[429])
def list_standings(
    context: RequestContext,
    limit: int,
    league: str | None = None,
    name: str | None = None,
    search: str | None = None,
    cursor: str | None = None,
) -> View:
    """Registered players who have finished a game: most wins first, then fewest losses.

    Equals share a `rank`. `league` counts only the games whose tag `league` has that value.
    `name` is a whole name, and `search` the start of any word of one. They also find players with
    no counted game, who come last, but `search` finds none such in a league.
    """
    table, progress = _table(context, league)
    if name or search:
        found = _players_called(context, name, words_of(search or ""))
        ids, more = table.page_of(found, cursor, limit, unranked=bool(name) or not league)
    else:
        ids, more = table.page(cursor, limit)
    rows = _rows(context, table, list(filter(None, context.services.accounts.players(ids))))
    return {"standings": rows, "next": more and cursors.wrap(more), "checkpoint": progress}


@routes.add("GET", "/v1/stats", replies.Statistics, cost=75)
def show_statistics(context: RequestContext) -> View:
    """Lengths, wars and wins, over games that were shuffled, dealt and finished."""
    model, progress = _read_model(context, statistics.Statistics)
    return {**statistics.view(model), "checkpoint": progress}


def _read_model(context: RequestContext, projection: type[Projection]) -> tuple[ReadModel, View]:
    """Returns a projection's read model, and how far it had read before it is queried."""
    services = context.services
    return services.read_models.live(projection.name), services.projections.progress(
        projection.name
    )


def _table(context: RequestContext, league: str | None) -> tuple[Table, View]:
    model, progress = _read_model(context, leagues.Leagues if league else Standings)
    return Table(model, leagues.prefix_of(league) if league else ""), progress


def _players_called(
    context: RequestContext, name: str | None, words: list[str]
) -> Iterator[list[str]]:
    """Yields pages of ids. Each player who is looked at is charged like an event that is read."""
    accounts = context.services.accounts
    for ids in [accounts.directory.named(name)] if name else accounts.directory.candidates(words):
        context.limiter.on_read(len(ids))
        if len(words) > (0 if name else 1):
            context.limiter.on_read(len(ids) * _SEARCHED_NAME_COST)
            players = taking_turns(accounts.players(ids))
            ids = [p.id for p in players if p and is_found_by(p.name or "", words)]
        yield ids


def _rows(context: RequestContext, table: Table, players: list[Player]) -> list[View]:
    context.limiter.on_read(len(players) * ROW_COST)
    rows = table.rows([player.id for player in players])
    return [player_view(context, player) | row for player, row in zip(players, rows, strict=True)]
