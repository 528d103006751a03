"""Standings at any time. The expected table is the one that the service showed at that time."""

import random

import pytest

from events.schema.timestamps import from_text, to_text
from projections import packed_list, past_standings
from projections.past_standings import PastStandings
from projections.pinned_model import PinnedModel
from projections.registry import PROJECTIONS
from tests.projections.test_early_voids import league_game, record_ruling
from tests.projections.test_leagues import beats, booked
from tests.service.api.test_standings import pages
from tests.support.api import refusal
from tests.support.app import OPERATOR, App

LEAGUES = ("", "spring", "spring 2")
LATE = "2999-01-01T00:00:00Z"


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    """A few games then fill many pages, which take several calls to read."""
    monkeypatch.setattr(packed_list, "_PAGE_BYTES", 60)
    monkeypatch.setattr(packed_list, "_PAGES_AT_ONCE", 3)
    monkeypatch.setattr(past_standings.PLAYERS, "per_page", 3)


def table(app, limit=50, **query):
    return pages(app, "/v1/standings", "standings", limit=limit, **query)


def names(app, **query):
    app.project()
    return [row["name"] for row in table(app, **query)]


class Season:
    """Games of two to four, with draws and guests, and rulings both ways. It notes every table."""

    def __init__(self, app, steps=30):
        chance, admin = random.Random(1), app.token("admin")
        self.players = [app.register(f"Player {name}") for name in "ABCDEFG"]
        self.shown, games = {}, []
        self.note(app)
        for step in range(steps):
            app.clock.advance(chance.choice([0.001, 60, 86_400]))
            if step % 3 == 2:
                outcome = chance.choice(["void", "void", "stands"])
                chance.choice(games[:4]).rule(outcome, admin, chance.randrange(2))
            else:
                seated = chance.sample(self.players[:6], chance.randint(2, 4))
                league = chance.choice(LEAGUES)
                rules = {"max_rounds": chance.choice([2, 6]), "war": "any_match"}
                tags = {"league": league} if league else {}
                games.append(game := booked(app, admin, *seated, tags=tags, rules=rules))
                for player in seated:
                    game.act("join", player["token"])
                game.play()
            self.note(app)

    def note(self, app):
        app.project()
        self.shown[app.clock.now] = {league: table(app, league=league) for league in LEAGUES}

    def at(self, time):
        return self.shown[max(each for each in self.shown if each <= time)]

    def check(self, app):
        """Looks at the millisecond of each change, and at the one before."""
        for time in (each - less for each in list(self.shown)[1:] for less in (0, 1)):
            for league, rows in self.at(time).items():
                assert table(app, league=league, at=to_text(time)) == rows


@pytest.mark.slow
def test_every_past_table_holds_after_archiving_a_rebuild_and_a_restore(
    app, fake_store, tmp_path, seeded
):
    season = Season(app)
    last = season.at(app.clock.now)[""]
    assert all(any(row[field] for row in last) for field in ("draws", "wars_won"))
    season.check(app)

    app.clock.advance(1)
    assert list(app.services.archiver.run(0))
    app.services.rebuilder.run()
    season.check(app)

    restored = App(fake_store, tmp_path / "restored")
    restored.restore(app.save_backup())
    season.check(restored)


def test_paging_searching_and_a_players_row_answer_as_they_did_then(any_app, seeded):
    app, season = any_app, Season(any_app, steps=4)

    def answers(**at):
        found = []
        for query in ({"league": league, **at} for league in LEAGUES):
            found += (table(app, limit, **query) for limit in (1, 2, 3))
            found += (table(app, 2, search=text, **query) for text in ("pla", "g player"))
            found += (table(app, name=name, **query) for name in ("player a", "Player G"))
            for player in season.players:
                found.append(app.get(f"/v1/players/{player['id']}", **query) | {"checkpoint": 0})
        return found

    then, at = answers(), to_text(app.clock.now)
    app.clock.advance(1)
    beats(app, app.token("app"), season.players[6], season.players[0], league="spring")
    app.project()
    assert answers(at=at) == then != answers() == answers(at=LATE)


def test_ranks_over_time_are_those_of_the_tables_then(app, seeded):
    season = Season(app, steps=15)
    for league in LEAGUES:
        for player in season.players:
            ranks = app.get(f"/v1/players/{player['id']}/ranks", league=league)["ranks"]
            own = {
                time: next((row["rank"] for row in rows[league] if row["id"] == player["id"]), None)
                for time, rows in season.shown.items()
            }
            first = next((time for time, rank in own.items() if rank), None)
            assert [from_text(each["time"]) for each in ranks[:1]] == [first] * bool(first)
            assert len(ranks) <= 60
            for each in ranks:
                rows = season.at(from_text(each["time"]))[league]
                rank = next((row["rank"] for row in rows if row["id"] == player["id"]), None)
                assert (each["rank"], each["players"]) == (rank, len(rows))
            assert not ranks or ranks[-1]["rank"] == own[app.clock.now]
    assert refusal(app.call("GET", f"/v1/players/{'a' * 20}/ranks")) == (404, "player_not_found")


def test_names_are_todays_and_a_time_is_read_as_for_a_game(app):
    ann, bob = map(app.register, ["Ann", "Bob"])
    app.clock.now = from_text("2030-05-01T10:00:00Z")
    beats(app, app.token("app"), ann, bob)
    app.services.eraser.erase_account(bob["id"], OPERATOR)
    for at in ("2030-05-01T12:00:00+02:00", "2030-05-01 10:00 UTC", "2030-05-02Z"):
        assert names(app, at=at) == ["Ann", None]
    for at in ("2030-05-01Z", "1970-01-01T00:00:00Z", "0001-01-01T00:00:00+23:00"):
        assert names(app, at=at) == []
    for path in ("/v1/standings", f"/v1/players/{ann['id']}"):
        for at in ("yesterday", "2030-05-01T10:00:00"):
            assert refusal(app.call("GET", path, params={"at": at})) == (422, "invalid_input")


def test_a_ruling_from_a_slow_clock_takes_back_nothing_before_it_was_counted(app):
    admin, end = app.token("admin"), app.clock.now
    game = beats(app, admin, *map(app.register, ["Ann", "Bob"]))
    for seconds, outcome in [(-10, "void"), (30, "stands"), (-5, "void"), (20, "stands")]:
        app.clock.jump(seconds)
        game.rule(outcome, admin)
    seen = [names(app, at=to_text(end + 1000 * s)) for s in (-5, 0, 17, 20, 34, 35)]
    assert seen == [[], [], [], [], [], ["Ann", "Bob"]]


def test_a_game_that_was_void_before_it_ended_counts_only_once_it_stands(app):
    game = league_game(app)
    record_ruling(app, game.id, "void"), app.project(), app.clock.advance(1)
    game.play(), app.project(), app.clock.advance(1)
    record_ruling(app, game.id, "stands")
    for _ in ("as it was followed", "rebuilt"):
        times = (to_text(app.clock.now - less) for less in (1000, 1, 0))
        assert [len(names(app, league="a", at=at)) for at in times] == [0, 0, 2]
        app.services.rebuilder.run()


def test_no_table_is_given_while_the_projection_is_missing_or_broken(app):
    ann, bob = map(app.register, ["Ann", "Bob"])
    beats(app, app.token("app"), ann, bob)
    own, model = f"/v1/players/{ann['id']}", app.services.read_models.live(PastStandings.name)
    others = [each for each in PROJECTIONS if each.name != PastStandings.name]
    older_release = App(app.store, app.folder, app.clock, others)
    for spoil in (
        older_release.services.rebuilder.run,
        lambda: model.mark_broken(model.checkpoint(), "it may count lost history"),
    ):
        app.project(), spoil()
        for path in (f"/v1/standings?at={LATE}", f"{own}?at={LATE}", f"{own}/ranks"):
            assert refusal(app.call("GET", path)) == (503, "projection_building")
        assert len(table(app)) == 2
        assert names(app, at=LATE) == ["Ann", "Bob"]


@pytest.mark.parametrize("what", ["a rebuild", "a game"])
def test_a_table_is_never_half_of_one_thing_and_half_of_another(app, monkeypatch, what):
    token, (ann, bob) = app.token("app"), map(app.register, ["Ann", "Bob"])
    beats(app, token, ann, bob), app.project()
    before, read = table(app), PinnedModel.known_rows

    def meanwhile(*arguments):
        monkeypatch.setattr(PinnedModel, "known_rows", read)
        beats(app, token, bob, ann), app.project()
        if what == "a rebuild":
            app.services.rebuilder.run()
        return read(*arguments)

    monkeypatch.setattr(PinnedModel, "known_rows", meanwhile)
    reply = app.call("GET", f"/v1/standings?at={LATE}")
    if what == "a rebuild":
        assert refusal(reply) == (503, "projection_building")
    else:
        assert reply.json()["standings"] == before


def test_a_long_history_is_paid_for_before_it_is_read(app, monkeypatch):
    ann, bob = map(app.register, ["Ann", "Bob"])
    beats(app, app.token("app"), ann, bob), app.project()
    node, reads = app.node(rate_limit=10), []
    monkeypatch.setattr(past_standings.Sheet, "length", lambda *_: 2_000_000)
    monkeypatch.setattr(past_standings.Sheet, "batches", lambda *_: reads.append(1) or [])
    assert node.call("GET", f"/v1/standings?at={LATE}").status_code == 200
    for path in (f"/v1/standings?at={LATE}", f"/v1/players/{ann['id']}/ranks"):
        assert refusal(node.call("GET", path)) == (429, "rate_limited")
    assert len(reads) == 1
