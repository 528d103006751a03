"""Reading, writing and verifying events, with no HTTP."""

from pathlib import Path

from benchmarks import peer, report
from events.redis import topology
from events.redis.client import RedisClient
from projections.game import replay
from service import json_input
from service.accounts.tokens import Caller, digest_of
from service.audit.audit import audit_record
from service.audit.record import Record
from service.games.actions import Action
from service.handling.idempotency import UNKEYED
from tests.support.api import Game
from tests.support.app import App
from tests.support.redis_server import RedisServer

ENDLESS = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False}}
MEAN_GAME = 800
"""Events."""


def run(folder: Path) -> None:
    with RedisServer(folder) as redis:
        app = App(RedisClient(topology.from_url(redis.url, 10)), folder)
        aggregates = peer.application(str(folder / "peer.sqlite"), cached=False)
        _rebuilding(app, aggregates)
        _writing(app, aggregates)
        _cold_flips(app)
        _verifying(app)


def of_about(app: App, events: int) -> Game:
    """A finished game of at least so many events, and not a tenth more."""
    while True:
        game = app.played()
        if events <= game.receipts[-1]["version"] < events * 1.1:
            return game


def _act(app: App, game: Game, type: str, token: str) -> int:
    caller, limiter = Caller("game", digest_of(token)), app.services.limits.limiter_of(None)
    return app.services.handler.act(
        game.id, Action(type), caller, UNKEYED, limiter
    ).snapshot.version


def _rebuilding(app: App, aggregates: peer.Application) -> None:
    game, theirs = of_about(app, 1000).id, peer.new_game(aggregates, 999).id
    ours, peers = report.in_turns(
        200,
        lambda: replay.at_version(app.services.games.read(game), 1000),
        lambda: aggregates.repository.get(theirs),
    )
    report.figure("rebuilding 1,000 events, ours", ours, "ms")
    report.figure("rebuilding 1,000 events, the peer", peers, "ms")
    report.ratio("rebuilding, times as fast as the peer", peers, ours, least=5)


def _writing(app: App, aggregates: peer.Application) -> None:
    games, lengths, unsaved = [app.create() for _ in range(100)], [], []

    def play() -> None:
        game = games.pop()
        lengths.append(_act(app, game, "play", game.host) - 3)

    def make_events() -> None:
        unsaved.append(peer.Game())
        for number in range(lengths[-1] - 1):
            unsaved[-1].flip(number % 2, "AS")

    times = report.in_turns(100, play, make_events, lambda: aggregates.save(unsaved.pop()))
    ours, making, saving = (
        [1000 * ms / n for ms, n in zip(own, lengths, strict=True)] for own in times
    )
    whole = [made + saved for made, saved in zip(making, saving, strict=True)]
    report.figure("`play`, deciding and storing an event", ours, "µs")
    report.figure("the peer, making and saving an event", whole, "µs")
    report.figure("the peer, saving alone", saving, "µs")
    report.ratio("writing, times as fast as the peer", whole, ours, least=1.5)
    report.ratio("writing, times as fast as the peer's saving alone", saving, ours, least=1.5)


def _cold_flips(app: App) -> None:
    def games_in_round(number: int) -> list[Game]:
        games = [app.create(**ENDLESS) for _ in range(40)]
        for game in games:
            game.play(rounds=number - 1)
        return games

    def flip(games: list[Game]) -> None:
        game = games.pop()
        _act(fresh, game, "flip", game.seats[0])

    early, late, fresh = games_in_round(5), games_in_round(5000), app.node()
    in_5, in_5000 = report.in_turns(40, lambda: flip(early), lambda: flip(late))
    report.figure("a flip in round 5, in a game not seen before", in_5, "ms")
    report.figure("a flip in round 5,000, in a game not seen before", in_5000, "ms")
    report.ratio("round 5,000 to round 5", in_5000, in_5, most=1.2)


def _verifying(app: App) -> None:
    def verify(text: str) -> None:
        if (
            audit_record(Record.parse(json_input.parse_json(text)), [], None)["verdict"]
            != "verified"
        ):
            raise RuntimeError("an honest game failed")

    games = [of_about(app, MEAN_GAME), app.played(**ENDLESS)]
    mean, long = (app.call("GET", f"{game.path}/record").text for game in games)
    times = report.in_turns(9, lambda: verify(mean), lambda: verify(long))
    each = [
        [ms / g.receipts[-1]["version"] for ms in own] for g, own in zip(games, times, strict=True)
    ]
    report.judge("verifying a mean game", sorted(times[0])[4], "ms", most=50)
    report.ratio("verifying an event, 10,000 rounds to a mean game", each[1], each[0], most=1.2)
