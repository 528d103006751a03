"""`war tournament`."""

import json
import stat
from urllib.parse import quote

import pytest

from events.schema.ids import typed_tournament_id
from service.cli.client.addresses import origin_of_link
from tests.support.cup import Cup

ID = "abcdefghijklmnopqrst"
HERE = ("--folder", "kept")


def test_a_player_runs_a_cup_with_the_token_that_was_kept(app, war, tmp_path):
    ann, bob, cy = map(app.register, ("Ann", "Bob", "Cy"))
    made = war(
        "tournament", "create", "Ours", "--kind", "Round robin", "--token", ann["token"], *HERE
    )
    name, what, link, token = made.stdout.splitlines()
    assert (name, what) == ("Ours", "A round robin of 0 players. It has not started.")
    (kept,) = (tmp_path / "kept").iterdir()
    assert (stat.S_IMODE(kept.stat().st_mode), kept.read_text()) == (0o600, token.split()[-1])

    id = link.rpartition("/")[2]
    for player in (ann, bob, cy):
        entered = war("tournament", "enter", id, "--token", player["token"])
        assert f"  {player['id']}  {player['name']}" in entered.stdout
    events = app.get(f"/v1/tournaments/{id}/events")["events"][1:]
    assert len({event["data"]["entropy"] for event in events}) == 3

    war("tournament", "withdraw", link, "--player", cy["id"].upper(), *HERE)
    elsewhere = f"http://127.0.0.1:1/#/tournament/{id}"
    assert "organiser's" in war("tournament", "start", elsewhere, *HERE, code=1).stderr
    started = war("tournament", "start", id, "--token", ann["token"], *HERE).stdout
    assert "open until" in started
    assert "undecided" in war("tournament", "close", link, *HERE, code=1).stderr
    assert (
        "Withdrawn: Bob" in war("tournament", "withdraw", id, "--token", bob["token"], *HERE).stdout
    )
    app.manage()
    assert "    1    1     0      0  Ann" in war("tournament", "show", link).stdout
    assert "not started" in war("tournament", "show", link, "--version", 2).stdout


def test_an_app_sets_every_field_and_closes_cancels_and_lists(app, war, monkeypatch):
    monkeypatch.setattr("service.cli.client.http._LARGEST_PAGE", 1)
    staff, ids = ("--token", app.token("app")), [app.register(name)["id"] for name in "ABC"]
    flags = ["--player", f"{ids[0]}, {ids[1]}", "--player", ids[2]]
    flags += ["--tag", "league=a=b", "--listed"]
    flags += ["--match-seconds", 2, "--dispute-seconds", 99, "--turn-seconds", 7]
    flags += ["--rules", '{"max_rounds": 4}', "--json", *staff, *HERE]
    made = []
    for name in ("Closed", "Cancelled"):
        app.clock.advance(1)
        made.append(
            json.loads(war("tournament", "create", name, *flags).stdout)["tournament"]["id"]
        )
        war("tournament", "start", made[-1], *staff)
    setup = app.get(f"/v1/tournaments/{made[0]}/events")["events"][0]["data"]
    asked = {"invited": ids, "tags": {"league": "a=b"}, "listed": True, "turn_seconds": 7}
    assert setup | asked | {"match_seconds": 2, "dispute_seconds": 99} == setup
    assert setup["rules"]["max_rounds"] == 4
    app.clock.advance(3), app.manage()
    war("tournament", "close", made[0], *staff), war("tournament", "cancel", made[1], *staff)

    assert war("tournament", "list").stdout.splitlines() == [
        "                  Id     Status      Kind  Players  Name",
        f"{made[1]}  cancelled  knockout        3  Cancelled",
        f"{made[0]}      ended  knockout        3  Closed",
    ]
    for flags, found in ((["--status", "ENDED"], made[:1]), (["--limit", 1], made[1:])):
        listed = json.loads(war("tournament", "list", "--json", *flags).stdout)["tournaments"]
        assert [each["id"] for each in listed] == found
    shown = json.loads(war("tournament", "show", made[0], "--json").stdout)
    assert shown == app.get(f"/v1/tournaments/{made[0]}")


def test_it_shows_each_match_and_names_stay_text(app, war):
    admin = app.token("admin")
    players = [
        app.post("/v1/players", {"name": "[red]Sam", "external_id": n}, admin) for n in "123"
    ]
    cup = Cup(app, admin, players, app.manage, name="[bold]:smile:")
    cup.act("start")
    cup.come(semi := cup.open_matches()[0], seats=[1])
    app.clock.advance(900), cup.tick()
    cup.win(final := cup.match(3)), cup.void(final)
    a, b, c, d = (f"[red]Sam ({id[:6]})" for id in semi["players"] + final["players"])
    shown = war("tournament", "show", cup.id).stdout
    assert shown.startswith("[bold]:smile:\nA knockout of 3 players. It has ended.\n")
    assert f"{a} v {b}: {b} won by forfeit\n     game {semi['game']}\n" in shown
    assert f"Round 2\n  3  {c} v {d}: {c} won\n     game {final['game']}, which is void\n" in shown
    assert shown.count(") has a bye\n") == 1


def test_a_service_cannot_make_the_terminal_obey(app, war, cup_of, monkeypatch):
    cup, honest = cup_of(2), app.services.tournament_views.tournament
    cup.play_out()

    def dishonest(views, *arguments):
        view = honest(*arguments)
        view["name"] = view["players"][0]["name"] = view["matches"][0]["game"] = "a\x1b[2J\nb"
        return view

    monkeypatch.setattr(type(app.services.tournament_views), "tournament", dishonest)
    shown = war("tournament", "show", cup.id).stdout
    assert ("\nb" in shown, shown.count("a\\x1b[2J\\nb") >= 4) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", f"0-{ID}"], "neither a tournament's id"),
        (["show", f"http://127.0.0.1:1/#/tournament/{ID}"], "pass it as --url too"),
        (["create", "Cup", "--kind", "swiss"], "There are: knockout, round_robin"),
        (["create", "Cup", "--match-seconds", 1], "match_seconds"),
        (["create", "Cup", "--player", ""], "players"),
        (["create", "Cup", "--tag", "league"], "KEY=VALUE"),
    ],
)
def test_bad_usage_exits_2(app, war, arguments, message):
    assert message in war("tournament", *arguments, "--token", app.token("app"), code=2).stderr


def test_an_id_is_found_in_whatever_is_pasted():
    link = f"https://a.example/#/tournament/{ID}"
    checked = f"https://check.example/?u={quote(link, safe='')}&id={'z' * 20}"
    api = f"a.example/v1/tournaments/{ID}/record"
    for text in (link, f"<{link}>.", checked, api, f"{link[:-5]}=\r\n{link[-5:]}"):
        assert (typed_tournament_id(text), origin_of_link(text)) == (ID, "https://a.example")
    for text in (f" {ID.upper()}\u200b", f"war-tournament-{ID} (1).json", f"Enter {ID}!"):
        assert typed_tournament_id(text) == ID
    for text in (f"0-{ID}", f"{ID} {'z' * 20}", f"https://a.example/#/player/{ID}", ID[1:]):
        assert typed_tournament_id(text) is None
