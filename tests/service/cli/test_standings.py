"""`war standings`, against a real service."""

import json

import pytest

from service.cli.client import standings
from tests.projections.test_leagues import beats
from tests.support.terminal import invoke
from tests.support.waiting import eventually

LEAGUE = "Zoë's [red] & co"


@pytest.fixture(scope="module")
def first_end(service):
    """Three games in a league, of which the first is then voided. Gives the time of its end."""
    admin = service.token("admin")
    ann, bob, cy = map(service.register, ["Table Ann", "Table 雪", "Table Cy"])
    games = [beats(service, admin, *two, league=LEAGUE) for two in [(ann, bob), *[(cy, ann)] * 2]]
    games[0].rule("void", admin)
    for query in ({}, {"at": "2999-01-01Z"}):
        eventually(
            lambda query=query: (
                [
                    row["games"]
                    for row in service.get("/v1/standings", league=LEAGUE, **query)["standings"]
                ]
                == [2, 2]
            )
        )
    return games[0].view()["ended_at"]


def printed(service, *flags):
    done = invoke("standings", "--url", service.url, "--league", LEAGUE, *flags)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_it_prints_the_table_as_it_was(service, first_end):
    assert printed(service, "--at", first_end).splitlines() == [
        f"League {LEAGUE}, at {first_end}",
        "Rank  Won  Lost  Drawn  Wars won  Player",
        "   1    1     0      0         0  Table Ann",
        "   2    0     1      0         0  Table 雪",
    ]
    assert printed(service, "--at", "2001-02-03 05:00 +1").splitlines() == [
        f"League {LEAGUE}, at 2001-02-03T04:00:00.000Z",
        "Nobody has a game that counts.",
    ]


def test_json_has_the_rows_of_every_page(service, first_end, monkeypatch):
    monkeypatch.setattr(standings, "_LARGEST_PAGE", 1)
    rows = service.get("/v1/standings", league=LEAGUE)["standings"]
    assert [row["name"] for row in rows] == ["Table Cy", "Table Ann"]
    assert json.loads(printed(service, "--json"))["standings"] == rows
    assert json.loads(printed(service, "--json", "--limit", "1"))["standings"] == rows[:1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--at", "2030-01-01 10:00"], "has no offset"),
        (["--at", "0001-01-01T00:00+05:00"], "outside the years"),
        (["--league", ""], "--league"),
    ],
)
def test_bad_usage_exits_2(flags, message):
    done = invoke("standings", *flags)
    assert (done.exit_code, message in done.stderr) == (2, True)
