"""The process manager, and the cases that are easy to get wrong."""

import itertools

import pytest

from events.errors import Unavailable
from events.redis import keys
from service.games.rules.shuffle import player_commitment
from tests.support.api import refusal
from tests.support.app import OPERATOR

ENTROPY = "sixteen-letters-or-more"


def pass_time(app, seconds):
    app.clock.advance(seconds)
    app.manage()


def outcome(cup, number):
    match = cup.match(number)
    winner = match["winner"] and match["players"].index(match["winner"])
    return match["reason"], winner


def commit(cup, match, seat):
    cup.come(match, [seat], commitment=player_commitment(match["game"], ENTROPY))


@pytest.mark.parametrize(
    ("kind", "count"),
    [("knockout", 3), ("knockout", 5), ("knockout", 11), ("round_robin", 3), ("round_robin", 5)],
)
def test_a_tournament_runs_to_its_places_and_verifies(app, cup_of, kind, count):
    cup = cup_of(count, kind=kind, tags={"league": "x"})
    view = cup.play_out()
    played = [match for match in view["matches"] if match["reason"] == "played"]
    byes = [match["winner"] for match in view["matches"] if match["reason"] == "bye"]
    assert (view["status"], len(played) + len(set(byes))) == ("ended", len(view["matches"]))
    assert cup.game(played[0])["tags"] == {
        "league": "x",
        "tournament": cup.id,
        "match": str(played[0]["number"]),
    }
    audit = cup.audit()
    assert (audit["verdict"], audit["places"]) == ("verified", view["places"])
    app.project()
    assert sum(row["wins"] for row in app.get("/v1/standings")["standings"]) == len(played)


def test_the_service_deals_once_both_have_revealed_and_plays_out_at_the_deadline(app, cup_of):
    cup = cup_of(2, rules={"max_rounds": 500})
    match = cup.match(1)
    for seat in (0, 1):
        commit(cup, match, seat)
    for seat in (0, 1):
        assert cup.game(match)["status"] == "ready"
        cup.in_game(match, seat, "reveal", entropy=ENTROPY), app.manage()
    pass_time(app, 899)
    assert cup.game(match)["status"] == "playing"
    pass_time(app, 1)
    assert app.get(f"/v1/games/{match['game']}/audit")["verdict"] == "verified"
    assert cup.events()[3]["data"]["seen"]["stage"] == "played"


def test_whoever_checks_in_and_leaves_does_not_forfeit(app, cup_of):
    cup = cup_of(2, match_seconds=86_400)
    cup.come(cup.match(1), [0], entropy=ENTROPY)
    pass_time(app, 80_000), app.jobs.run_clock()
    cup.come(cup.match(1), [1])
    pass_time(app, 6_400)
    assert cup.events()[3]["data"]["seen"]["stage"] == "played"


def test_whoever_has_not_joined_or_not_revealed_forfeits(app, cup_of):
    cup = cup_of(8, match_seconds=60)
    waited, withheld, both_withheld, _ = cup.open_matches()
    # The first cannot reveal, since the opponent never comes.
    commit(cup, waited, 1)
    for match, seat in itertools.product((withheld, both_withheld), (0, 1)):
        commit(cup, match, seat)
    cup.in_game(withheld, 0, "reveal", entropy=ENTROPY)
    pass_time(app, 60)
    assert [outcome(cup, number) for number in (1, 2, 3, 4, 6)] == [
        ("forfeit", 1),
        ("forfeit", 0),
        *[("both_absent", None)] * 3,
    ]
    assert cup.game(waited)["result"]["reason"] == "cancelled"
    view = cup.play_out()
    assert (outcome(cup, 7), view["places"][0]["wins"]) == (("forfeit", 0), 3)
    audit = cup.audit()
    assert (audit["verdict"], len(audit["forfeits"])) == ("verified", 6)
    assert f"Match 1 was forfeited by {waited['players'][0]}." in audit["summary"]
    app.project()
    assert sum(row["games"] for row in app.get("/v1/standings")["standings"]) == 2


@pytest.mark.parametrize(("seconds", "result"), [(59, (None, None)), (60, ("forfeit", 1))])
def test_a_join_at_the_last_moment_leaves_the_other_a_minute_to_reveal(
    app, cup_of, seconds, result
):
    cup = cup_of(2)
    commit(cup, cup.match(1), 0), pass_time(app, 899), cup.come(cup.match(1), [1])
    pass_time(app, 1), pass_time(app, seconds - 1)
    assert (outcome(cup, 1), cup.audit()["verdict"] == "failed") == (result, False)


def test_nobody_is_first_if_both_stay_away_from_the_final(app, cup_of):
    cup = cup_of(3)
    cup.win(cup.open_matches()[0])
    pass_time(app, 900)
    assert [each["place"] for each in cup.view()["places"]] == [2, 2, 3]


def test_nobody_is_absent_because_the_opponent_left_first(cup_of):
    cup = cup_of(4)
    resigned, withdrew = cup.open_matches()
    cup.come(resigned, [0])
    cup.in_game(resigned, 0, "resign"), cup.tick()
    cup.act("withdraw", cup.tokens[withdrew["players"][1]])
    assert [outcome(cup, 1), outcome(cup, 2)] == [("forfeit", 1), ("forfeit", 0)]
    assert cup.audit()["verdict"] == "consistent"


def test_a_withdrawal_forfeits_what_is_not_dealt_now_and_later(app, cup_of):
    cup = cup_of(4)
    dealt, other = cup.open_matches()
    cup.come(dealt)
    leaver = dealt["players"][0]
    cup.act("withdraw", player=leaver)
    assert cup.match(1)["status"] == "open"
    cup.in_game(dealt, 1, "resign"), cup.win(other)
    assert [outcome(cup, 1), outcome(cup, 3)] == [("played", 0), ("forfeit", 1)]
    assert [each["id"] for each in cup.view()["players"] if each["withdrawn"]] == [leaver]
    assert (cup.match(3)["games"], cup.audit()["verdict"]) == ([], "verified")


def test_a_game_that_is_dealt_after_its_match_was_forfeited_changes_nothing(app, cup_of):
    cup = cup_of(4, match_seconds=60)
    match = cup.match(1)
    cup.come(match, [0]), commit(cup, match, 1), cup.come(cup.match(2), [0])
    pass_time(app, 60)
    before = cup.view()
    cup.in_game(match, 1, "reveal", entropy=ENTROPY), app.manage()
    assert cup.game(match)["status"] == "ready"
    cup.in_game(match, 1, "deal"), cup.in_game(match, 0, "resign"), app.manage()
    assert (cup.view(), cup.audit()["verdict"]) == (before, "consistent")


@pytest.mark.parametrize("kind", ["knockout", "round_robin"])
def test_a_drawn_game_is_played_again_only_in_a_knockout(app, cup_of, seeded, kind):
    # A game of two rounds is drawn about half the time.
    while True:
        cup = cup_of(2, kind=kind, rules={"max_rounds": 2})
        cup.come(match := cup.match(1))
        pass_time(app, 900)
        if cup.game(match)["result"]["drawn"]:
            break
    if kind == "knockout":
        assert (cup.match(1)["status"], len(set(cup.match(1)["games"]))) == ("open", 2)
        assert cup.play_out()["places"][0]["draws"] == 0
    else:
        assert [(each["place"], each["draws"]) for each in cup.view()["places"]] == [(1, 1)] * 2
    assert cup.audit()["verdict"] == "verified"


def test_a_void_replays_what_rested_on_it_and_nothing_else(cup_of):
    cup = cup_of(8)
    for _ in range(6):
        cup.win(cup.open_matches()[0])
    before, final = cup.view()["matches"], cup.match(7)
    dispute = cup.void(before[0])
    after = cup.view()["matches"]
    assert [match["number"] for match in after if match not in before] == [1, 5, 7]
    assert [match["status"] for match in after if match not in before] == ["open", *["waiting"] * 2]
    assert after[4]["players"] == [None, before[1]["winner"]]
    assert cup.game(final)["result"]["reason"] == "cancelled"
    cup.rule(dispute, "stands"), cup.void(before[4])
    assert cup.view()["matches"] == after
    cup.win(cup.match(1), seat=1)
    assert cup.play_out()["places"][0]["player"] == before[0]["players"][1]
    audit = cup.audit()
    assert audit["verdict"] == "verified"
    assert [(each["match"], each["reason"]) for each in audit["voids"]] == [
        (1, "void"),
        (5, "annulled"),
        (7, "annulled"),
    ]


def test_a_void_during_the_last_game_annuls_it_and_the_end_does_not_wait_for_that_game(cup_of):
    cup = cup_of(3)
    cup.win(semi := cup.open_matches()[0])
    cup.come(final := cup.match(3))
    cup.void(semi)
    view = cup.play_out()
    assert (view["status"], cup.game(final)["status"]) == ("ended", "playing")
    cup.in_game(final, 0, "resign"), cup.tick()
    assert cup.view() == view


def test_a_void_counts_though_it_is_taken_back_before_the_manager_has_seen_it(cup_of):
    cup = cup_of(2, dispute_seconds=60)
    cup.win(match := cup.match(1))
    dispute = cup.dispute(match)
    cup.rule(dispute, "void"), cup.rule(dispute, "stands")
    assert refusal(cup.send("close")) == (409, "not_closing")
    cup.tick()
    assert len(cup.match(1)["games"]) == 2


def test_the_end_waits_for_disputes_and_nothing_changes_it_afterwards(app, cup_of):
    cup = cup_of(2, dispute_seconds=60)
    cup.win(match := cup.match(1))
    pass_time(app, 59)
    dispute = cup.dispute(match)
    pass_time(app, 600)
    assert (cup.view()["status"], cup.view()["places"]) == ("closing", [])
    cup.rule(dispute, "stands"), cup.tick()
    ended = cup.view()
    assert ended["status"] == "ended"
    cup.rule(dispute, "void"), cup.tick()
    assert cup.view() == ended | {"matches": [ended["matches"][0] | {"voided": True}]}
    assert refusal(cup.send("cancel")) == (409, "tournament_ended")


def test_the_organiser_closes_over_an_open_dispute_or_cancels(cup_of):
    closed, cancelled = cup_of(2, dispute_seconds=600), cup_of(4)
    closed.win(closed.match(1)), closed.dispute(closed.match(1))
    assert closed.act("close")["tournament"]["status"] == "ended"
    assert "Its organiser closed it." in closed.audit()["summary"]
    running, waiting = cancelled.open_matches()
    cancelled.come(running)
    view = cancelled.act("cancel")["tournament"]
    assert (view["status"], view["places"]) == ("cancelled", [])
    assert [cancelled.game(m)["status"] for m in (running, waiting)] == ["playing", "ended"]


def test_an_erased_player_forfeits_and_keeps_a_place_with_no_name(app, cup_of):
    cup = cup_of(2)
    gone = cup.match(1)["players"][0]
    app.services.eraser.erase_player(gone, OPERATOR)
    cup.come(cup.match(1), [1])
    pass_time(app, 900)
    view = cup.view()
    assert view["places"][1]["player"] == gone
    assert [each["id"] for each in view["players"] if each["name"] is None] == [gone]


def test_a_manager_that_is_late_shows_in_the_metrics(app, cup_of):
    cup_of(2, match_seconds=60), app.clock.advance(100)
    metrics = app.call("GET", "/metrics").text
    assert "war_tournaments_running 1.0" in metrics
    assert "war_clock_lag_seconds 40.0" in metrics


def test_after_an_outage_people_get_time(app, cup_of):
    cup = cup_of(2, match_seconds=300)
    app.jobs.run_clock(), app.clock.jump(3600), app.manage()
    cup.come(cup.match(1), [0])
    pass_time(app, 299)
    assert cup.match(1)["status"] == "open"
    pass_time(app, 1)
    assert outcome(cup, 1) == ("forfeit", 0)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_manager_that_dies_at_any_write_makes_no_game_twice(app, cup_of, monkeypatch, when):
    cup, died_at = cup_of(5, start=False, match_seconds=60), set()
    append = type(app.services.streams).append

    class Killed(BaseException):
        pass

    def dying(self, stream, expected, events, attached):
        is_fatal = events and managing and (stream, expected) not in died_at
        died_at.update([(stream, expected)] if is_fatal else [])
        if not (is_fatal and when == "before"):
            append(self, stream, expected, events, attached)
        if is_fatal:
            raise Killed

    def manage_until_done():
        nonlocal managing
        managing = True
        while managing:
            try:
                app.node().manage()
                managing = False
            except Killed:
                pass

    managing, cup.tick = False, manage_until_done
    monkeypatch.setattr(type(app.services.streams), "append", dying)
    cup.act("start")
    cup.come(cup.open_matches()[0], [0])
    app.clock.advance(60), cup.tick()
    view = cup.play_out()
    assert (view["status"], cup.audit()["verdict"]) == ("ended", "verified")
    assert len(died_at) > 5
    games = [game for match in view["matches"] for game in match["games"]]
    assert sorted(app.services.games.ids()) == sorted(games)
    assert sorted(e["data"]["match"] for e in cup.events("match_decided")) == list(range(1, 8))


@pytest.mark.parametrize("loss", ["agenda", "feed", "game"])
def test_the_manager_goes_on_after_a_loss(app, cup_of, loss):
    cup = cup_of(2)
    match, store = cup.match(1), app.store
    if loss == "game":
        store.call("DEL", *keys.of_game(match["game"])[:3])
        store.call("DEL", keys.TOURNAMENT_CHECKPOINTS())
        app.node().manage()
        app.services.cache._recent.clear()
    for seat in (0, 1):
        cup.in_game(match, seat, "join")
    if loss == "feed":
        app.services.retention.trim(app.clock(), 0, 1, ())
    elif loss == "agenda":
        for kind in keys.ALL:
            if kind.role != "primary" and "{tournaments}" in kind.template:
                store.call("DEL", kind())
        store.call("DEL", keys.DEADLINES(keys.TOURNAMENTS))
        app.services.rebuilder.run()
    app.manage()
    assert cup.game(match)["status"] == "playing"


def test_a_damaged_game_holds_up_no_other_match_and_a_void_mends_it(app, cup_of, caplog):
    cup = cup_of(4, match_seconds=60)
    damaged, other = cup.open_matches()
    cup.come(damaged, [0]), cup.come(other, [0])
    app.store.call("XADD", keys.of_game(damaged["game"]).stream, 3, "2", "nonsense")
    pass_time(app, 60)
    assert [match["status"] for match in cup.view()["matches"]] == ["open", "decided", "waiting"]
    assert "waits for its game to be voided" in caplog.text
    cup.void(damaged)
    assert cup.play_out()["status"] == "ended"


@pytest.mark.parametrize("loss", ["a failed write", "the checkpoint"])
def test_a_game_that_no_match_needs_is_cancelled_in_the_end(app, cup_of, monkeypatch, loss):
    def away(*arguments):
        raise Unavailable("Away.", cause="unreachable")

    cup = cup_of(2)
    assert cup.send("cancel").is_success
    if loss == "the checkpoint":
        app.store.call("DEL", keys.TOURNAMENT_CHECKPOINTS())
    else:
        with monkeypatch.context() as patch:
            patch.setattr(app.services.games, "append", away)
            app.manage()
    assert cup.game(cup.match(1))["status"] == "open"
    pass_time(app, 1)
    assert cup.game(cup.match(1))["status"] == "ended"


def test_one_tournaments_trouble_holds_up_no_other(app, cup_of, monkeypatch):
    troubled, other = cup_of(2), cup_of(2)
    read = app.services.games.read

    def failing(game, *more, **options):
        if game == troubled.match(1)["game"] and options.get("replicated"):
            raise Unavailable("Away.", cause="unreachable")
        return read(game, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(app.services.games, "read", failing)
        troubled.come(troubled.match(1))
        assert other.play_out()["status"] == "ended"
    pass_time(app, 1)
    assert troubled.game(troubled.match(1))["status"] == "playing"
