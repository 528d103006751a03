"""Routes over all games: finding them, standings and statistics."""

from collections.abc import Iterator
from typing import Any, TypedDict, cast

from events.consumers import cursor as cursors
from events.schema.names import is_found_by, words_of
from events.schema.options import MAX_SEATS, MAX_TAGS
from events.turns import taking_turns
from projections import game_index, leagues, standings, statistics
from projections.engine.runner import Runner
from projections.game.views import STATUSES, ListedGameView
from projections.past_standings import PastStandings
from projections.past_table import Charge, PastTable, Rank, ranks_over_time
from projections.pinned_model import PinnedModel
from projections.projection import Projection
from projections.read_model import ReadModel
from projections.standings import Ranking, Row, Standings, Table
from service.accounts.accounts import Accounts
from service.accounts.directory import Player
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.schemas import Query
from service.api.routes.players import Account, player_view
from service.limits.rate_limit import ROW_COST

routes = Routes("Players and standings")

_SEARCHED_NAME_COST = 7
_STEPS_PER_COST = 100
"""Adding up this many lines of a past table takes as long as reading an event."""


class GamesQuery(Query):
    status = typed.choice(STATUSES)
    name = typed.name()
    search = typed.search()
    tag = typed.Repeated(typed.tag(), 0, MAX_TAGS)
    player = typed.player_id()
    since = typed.time(data_key="from")
    until = typed.time(end_of_day=True, data_key="to")
    before = typed.position(game_index.POSITION, data_key="cursor")
    limit = typed.page_size(50)


class LeagueQuery(Query):
    league = typed.reference()


class TableQuery(LeagueQuery):
    at = typed.time()


class StandingsQuery(TableQuery):
    name = typed.name()
    search = typed.search()
    cursor = typed.position(standings.POSITION)
    limit = typed.page_size(50)


Checkpoint = TypedDict("Checkpoint", {"cursor": str | None, "lag": int})


class Standing(Account, Row):
    pass


class PlayerView(Standing):
    checkpoint: Checkpoint


class RankHistory(TypedDict):
    ranks: list[Rank]
    checkpoint: Checkpoint


class Statistics(statistics.Totals):
    checkpoint: Checkpoint


class GamePage(TypedDict):
    games: list[ListedGameView]
    next: str | None
    checkpoint: Checkpoint


class StandingPage(TypedDict):
    standings: list[Standing]
    next: str | None
    checkpoint: Checkpoint


@routes.add("GET", "/v1/games", query=GamesQuery, refusals=[429])
def find_games(
    context: RequestContext,
    projections: Runner,
    accounts: Accounts,
    limit: int,
    **filters: Any,
) -> GamePage:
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
    model, progress = _read(projections, game_index.GameIndex)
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
        accounts.add_external_ids(views)
    return {"games": views, "next": more and cursors.wrap(more), "checkpoint": progress}


@routes.add("GET", "/v1/players/<player>", query=TableQuery, refusals=[404, 429])
def show_player(
    context: RequestContext,
    accounts: Accounts,
    projections: Runner,
    player: str,
    league: str | None = None,
    at: int | None = None,
) -> PlayerView:
    """A registered player's rank, wins, losses, draws and wars won, in all or in one league.

    With `at`, they are as in the standings at that time.
    """
    found = accounts.known(player)
    table, progress = _table(context, projections, league, at)
    return {**_rows(context, table, [found])[0], "checkpoint": progress}


@routes.add("GET", "/v1/players/<player>/ranks", query=LeagueQuery, refusals=[404, 429], cost=100)
def list_ranks(
    context: RequestContext,
    accounts: Accounts,
    projections: Runner,
    player: str,
    league: str | None = None,
) -> RankHistory:
    """A registered player's rank over time, in all or in one league.

    It is given at up to 60 evenly spaced times, from their first counted game to the latest change
    of the table. `players` is how many had a rank then.
    """
    found = accounts.known(player)
    model, progress = _past(projections)
    ranks = ranks_over_time(model, league, found.id, _charge(context))
    return {"ranks": ranks, "checkpoint": progress}


@routes.add("GET", "/v1/standings", query=StandingsQuery, refusals=[429])
def list_standings(
    context: RequestContext,
    projections: Runner,
    accounts: Accounts,
    limit: int,
    league: str | None = None,
    at: int | None = None,
    name: str | None = None,
    search: str | None = None,
    cursor: str | None = None,
) -> StandingPage:
    """Registered players who have finished a game: most wins first, then fewest losses.

    Equals share a `rank`. `league` counts only the games whose tag `league` has that value.
    `name` is a whole name, and `search` the start of any word of one. They also find players with
    no counted game, who come last, but `search` finds none such in a league.

    With `at`, the table follows from the games that had ended, and the rulings that had been made,
    by that time, which is included. Names are today's.
    """
    table, progress = _table(context, projections, league, at)
    if name or search:
        found = _players_called(context, accounts, name, words_of(search or ""))
        ids, more = table.page_of(found, cursor, limit, unranked=bool(name) or not league)
    else:
        ids, more = table.page(cursor, limit)
    rows = _rows(context, table, list(filter(None, accounts.players(ids))))
    return {"standings": rows, "next": more and cursors.wrap(more), "checkpoint": progress}


@routes.add("GET", "/v1/stats", cost=75)
def show_statistics(projections: Runner) -> Statistics:
    """Lengths, wars and wins, over games that were shuffled, dealt and finished."""
    model, progress = _read(projections, statistics.Statistics)
    return {**statistics.view(model), "checkpoint": progress}


def _read(runner: Runner, projection: type[Projection]) -> tuple[ReadModel, Checkpoint]:
    """Returns a projection's read model, and how far it had read before it is queried."""
    return runner.models.live(projection.name), cast(Checkpoint, runner.progress(projection.name))


def _past(runner: Runner) -> tuple[PinnedModel, Checkpoint]:
    model, progress = _read(runner, PastStandings)
    return PinnedModel(model, PastStandings.name), progress


def _charge(context: RequestContext) -> Charge:
    return lambda steps: context.limiter.on_read(steps // _STEPS_PER_COST)


def _table(
    context: RequestContext, runner: Runner, league: str | None, at: int | None
) -> tuple[Ranking, Checkpoint]:
    if at is not None:
        past, progress = _past(runner)
        return PastTable(past, league, at, _charge(context)), progress
    model, progress = _read(runner, leagues.Leagues if league else Standings)
    return Table(model, leagues.prefix_of(league) if league else ""), progress


def _players_called(
    context: RequestContext, accounts: Accounts, name: str | None, words: list[str]
) -> Iterator[list[str]]:
    """Yields pages of ids. Each player who is looked at is charged like an event that is read."""
    for ids in [accounts.directory.named(name)] if name else accounts.directory.candidates(words):
        context.limiter.on_read(len(ids))
        if len(words) > (0 if name else 1):
            context.limiter.on_read(len(ids) * _SEARCHED_NAME_COST)
            players = taking_turns(accounts.players(ids))
            ids = [p.id for p in players if p and is_found_by(p.name or "", words)]
        yield ids


def _rows(context: RequestContext, table: Ranking, players: list[Player]) -> list[Standing]:
    context.limiter.on_read(len(players) * ROW_COST)
    rows = table.rows([player.id for player in players])
    return [{**player_view(context, each), **row} for each, row in zip(players, rows, strict=True)]
