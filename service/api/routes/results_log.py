"""Routes of the results log, as C2SP tlog-tiles and tlog-proof have them."""

from typing import TypedDict

from flask import Response

from events.errors import Refused
from events.schema.ids import is_game_id
from events.schema.tournament_events import TournamentEnded
from projections.game import replay
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Routes, raw
from service.api.http.schemas import Query
from service.results_log.entries import result_of
from service.results_log.log import ResultsLog
from service.results_log.tiles import LONGEST_RUN, Tile
from service.tournaments.decider import NoSuchTournament
from service.tournaments.store import TournamentStore

routes = Routes("The results log")

TEXT, BYTES = "text/plain; charset=utf-8", "application/octet-stream"
PROOF_COST = 100
_HEAD_COST, _TILE_COST = 40, 75
_FOR_EVER = "public, max-age=31536000, immutable"

Log = TypedDict("Log", {"origin": str, "key": str, "size": int, "earlier": list[str]})


class TileQuery(Query):
    origin = typed.text()
    run = typed.whole(1, LONGEST_RUN, strict=False, load_default=1)


@routes.add("GET", "/v1/log", cost=_HEAD_COST, refusals=[429])
def show_log(results_log: ResultsLog) -> Log:
    """The log's origin, its verifier key, and the size of its newest checkpoint.

    `earlier` lists the origins that it had before a restore or a failover, oldest first.
    """
    _, identity, note = results_log.publisher.current()
    return {
        "origin": identity.origin,
        "key": str(identity.keys[0].verifier),
        "size": note.checkpoint.size,
        "earlier": identity.earlier,
    }


@routes.add("GET", "/v1/log/checkpoint", media=[TEXT], cost=_HEAD_COST, refusals=[429])
def show_checkpoint(results_log: ResultsLog) -> Response:
    """The newest signed checkpoint, with its witnesses' cosignatures."""
    return raw(str(results_log.publisher.current().note), TEXT)


@routes.add(
    "GET",
    "/v1/log/tile/<path:tile>",
    query=TileQuery,
    media=[BYTES],
    cost=_TILE_COST,
    refusals=[404, 429],
)
def show_tile(
    context: RequestContext, results_log: ResultsLog, tile: str, run: int, origin: str | None = None
) -> Response:
    """A tile of hashes, such as `0/005` or `1/000.p/6`, or a bundle, such as `entries/005`.

    It may be cached for ever. A new origin can have other entries under the same paths, so add the
    checkpoint's `origin`: then no cache gives you an earlier origin's tile.

    With `run`, the reply is that many tiles from this one on, end to end.
    """
    if (address := Tile.at(tile)) is None:
        raise Refused("tile_not_found", "A tile's path is like 0/005, 1/000.p/6 or entries/005.")
    context.limiter.on_read((run - 1) * _TILE_COST)
    tiles = [address._replace(number=address.number + step) for step in range(run)]
    head, identity, note = results_log.publisher.current()
    if origin not in (None, identity.origin):
        raise Refused("tile_not_found", "The log has another origin. Get its checkpoint again.")
    # An entry that is not signed yet may still be lost, and its place given to another.
    if not tiles[-1].is_within(size := note.checkpoint.size):
        raise Refused("tile_not_found", f"A log of {size} entries has no such tile.")
    response = raw(b"".join(map(head.tile, tiles)), BYTES)
    response.headers["Cache-Control"] = _FOR_EVER
    return response


@routes.add(
    "GET", "/v1/games/<game>/proof", media=[TEXT], cost=PROOF_COST, refusals=[404, 409, 429]
)
def prove_game(context: RequestContext, results_log: ResultsLog, game: str) -> Response:
    """A C2SP tlog-proof that the game's result is in the log.

    If there is none, the refusal says whether one will come.
    """
    if is_game_id(game) and (proof := results_log.store.proof(game)):
        return raw(str(proof), TEXT)
    current = replay.current(context.open(game))
    if result_of(current):
        detail = "This game's result is not in the log yet. A proof will come: try again shortly."
    elif current.state.result or current.state.is_preset:
        detail = (
            "No proof will come. The log holds only games that were shuffled, dealt and finished, "
            "with a registered player."
        )
    else:
        detail = (
            "This game has not ended. A proof will come once it has, if it was dealt and has a "
            "registered player."
        )
    raise Refused("proof_not_found", detail)


@routes.add(
    "GET",
    "/v1/tournaments/<tournament>/proof",
    media=[TEXT],
    cost=PROOF_COST,
    refusals=[404, 409, 429],
)
def prove_tournament(
    results_log: ResultsLog, tournaments: TournamentStore, tournament: str
) -> Response:
    """A C2SP tlog-proof that the tournament's last event is in the log."""
    if (last := tournaments.newest(tournament)) is None:
        raise NoSuchTournament
    if proof := results_log.store.proof(tournament):
        return raw(str(proof), TEXT)
    detail = "This tournament has not ended. A proof will come once it has."
    if last.type == TournamentEnded.type:
        detail = (
            "This tournament's end is not in the log yet. A proof will come: try again shortly."
        )
    raise Refused("proof_not_found", detail)
