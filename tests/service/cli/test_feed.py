import subprocess

import pytest

from service.cli.client.analytics.columns import COLUMNS
from tests.support.api import public
from tests.support.process import WAR, Service, environment, war
from tests.support.redis_server import free_port
from tests.support.terminal import SHORT, by_game, crash, ndjson
from tests.support.waiting import eventually


@pytest.fixture
def feed(live, token):
    return lambda *flags: war("feed", "--no-follow", "--url", live.url, "--token", token, *flags)


def test_it_resumes_from_its_cursor_file_even_with_a_cursor_given(live, token, feed, tmp_path):
    _, cursor = live.feed(token)
    flags = ("--cursor", cursor, "--cursor-file", tmp_path / "cursor")
    for count in (3, 1):
        games = [live.played(rules={"max_rounds": 200}) for _ in range(count)]
        expected = [event for game in games for event in public(game.events())]
        assert by_game(ndjson(feed(*flags).stdout)) == by_game(expected)


def test_types_filter_and_a_cursor_file_may_come_from_powershell(live, token, feed, tmp_path):
    (tmp_path / "cursor").write_text(live.feed(token)[1] + "\r\n", "utf-16")
    live.played(rules=SHORT)
    types = ("--type", "game_created,GAME_ENDED", "--type", "cards_dealt")
    rows = ndjson(feed("--cursor-file", tmp_path / "cursor", "--flat", *types).stdout)
    assert [row["type"] for row in rows] == ["game_created", "cards_dealt", "game_ended"]
    assert list(rows[0]) == list(COLUMNS)


def test_the_cursor_does_not_move_past_events_that_could_not_be_written(live, token, tmp_path):
    live.played(rules=SHORT)
    command = [WAR, "feed", "--url", live.url, "--cursor-file", tmp_path / "cursor"]
    (tmp_path / "closed").touch()
    with (tmp_path / "closed").open("rb") as unwritable:
        done = subprocess.run(command, env=environment(token=token), stdout=unwritable, timeout=60)
    assert done.returncode != 0
    assert not (tmp_path / "cursor").exists()


def test_a_bad_cursor_exits_2_and_a_wrong_address_exits_1(feed, tmp_path):
    (tmp_path / "cursor").write_text("nonsense")
    bad = feed("--cursor-file", tmp_path / "cursor")
    assert (bad.returncode, (tmp_path / "cursor").read_text()) == (2, "nonsense")
    nobody = war("feed", "--url", f"127.0.0.1:{free_port()}")
    assert nobody.returncode == 1
    assert "No answer" in nobody.stderr


def test_it_follows_across_a_restart_and_stops_with_its_cursor_current(tmp_path, start):
    output, log, cursor = tmp_path / "events", tmp_path / "log", tmp_path / "cursor"
    with Service(tmp_path, workers=1, partitions=2) as service:
        token = service.token("feed")
        env = environment(url=service.url, token=token, cursor_file=cursor)
        with output.open("w") as out, log.open("w") as err:
            follower = start(WAR, "feed", env=env, stdout=out, stderr=err)
        events = service.played(rules=SHORT).events()
        eventually(lambda: len(ndjson(output.read_text())) == len(events))
        crash(service)
        eventually(lambda: "Trying again" in log.read_text())
        service.start()
        events += service.played(rules=SHORT).events()
        eventually(lambda: len(ndjson(output.read_text())) >= len(events))
        follower.terminate()
        assert follower.wait(30) == 0
        assert ndjson(output.read_text()) == public(events)
        assert cursor.read_text().strip() == service.feed(token)[1]


def test_now_starts_at_the_end_once_and_the_cursor_file_goes_on(live, feed, tmp_path):
    live.played(rules=SHORT)
    flags = ("--cursor", "now", "--cursor-file", tmp_path / "cursor")
    first = feed(*flags)
    assert (first.returncode, first.stdout) == (0, "")
    game = live.played(rules=SHORT)
    assert ndjson(feed(*flags).stdout) == public(game.events())
