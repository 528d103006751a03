"""Each check notices the damage that it is there for."""

from types import SimpleNamespace

import pytest

from events.redis import keys
from tests.faults import deliveries
from tests.faults.checkpoints import Checkpoints
from tests.faults.checks import Inspection
from tests.faults.client import Client
from tests.faults.ledger import Ledger
from tests.service.results_log.test_log import play
from tests.support.app import App


class Played:
    def __init__(self, app, redis_url):
        self.app, self.redis_url, self.ledger = app, redis_url, Ledger()
        client = Client([app], self.ledger)
        made = client.create({"seats": ["Ann", "Bob"]})
        self.id, self.seats = made["game"]["id"], made["tokens"]["seats"]
        client.act(made["game"], self.seats[0], type="deal")
        client.act(made["game"], self.seats[0], type="flip")
        self.actions = self.ledger.games[self.id]

    def problems(self):
        return "\n".join(Inspection(self.app, self.redis_url, self.ledger).problems())


@pytest.fixture
def played(app, redis_server):
    played = Played(app, redis_server.url)
    assert played.problems() == ""
    return played


def test_a_flip_that_nobody_was_told_of(played, app):
    app.post(f"/v1/games/{played.id}/actions", {"type": "flip"}, played.seats[1])
    assert "1 flips were acknowledged, and the log has 2" in played.problems()


def test_two_acknowledgements_of_one_version(played):
    played.actions.append(played.actions[-1])
    assert "version 5 belongs to 2 acknowledged actions" in played.problems()


def test_a_lost_event(played, redis_server):
    redis_server.client.xdel(keys.of_game(played.id).stream, "5-0")
    problems = played.problems()
    assert "the receipt for a flip at version 5 does not match the log" in problems
    assert "the audit says failed" in problems


def test_a_reply_that_differs_from_the_log(played):
    played.actions[-1].events[0]["data"]["seat"] = 1
    assert "the reply to a flip at version 5 does not match the log" in played.problems()


def test_an_event_missing_from_the_feed(played, redis_server):
    client = redis_server.client
    client.xdel(keys.FEED(0), client.xrange(keys.FEED(0))[2][0])
    assert "the feed differs from the stream" in played.problems()


@pytest.mark.parametrize("games", [1, 2])
def test_a_second_history_under_one_origin(app, redis_server, games):
    """A new store on a new machine, with an old name, is a case that the service cannot see."""
    checkpoints = Checkpoints(app)
    for machine, count in (("old", 1), ("new", games)):
        assert list(checkpoints.conflicts()) == []
        redis_server.client.flushall()
        node = App(app.store, app.folder / machine, log_origin="war.example/log")
        play(node, count), node.log_results(), checkpoints.look()
    assert f"at size {games} conflicts" in "".join(checkpoints.conflicts())


def test_a_game_that_its_tournament_does_not_have(played, app):
    token = app.token("app")
    cup = Client([app], played.ledger).send(
        "POST", "/v1/tournaments", {"name": "Cup", "kind": "knockout"}, token
    )
    assert played.problems() == ""
    tags = {"tournament": cup["tournament"]["id"]}
    app.post("/v1/games", {"seats": [None, None], "tags": tags}, token)
    assert "is in no match" in played.problems()


def test_a_ruling_that_nobody_was_told_of(played, app):
    app.post(f"/v1/games/{played.id}/actions", {"type": "resign"}, played.seats[1])
    staff = app.token("support")
    Client([app], played.ledger).dispute(played.id, played.seats[0], staff, ["stands"])
    (id,) = played.ledger.disputes
    assert "dispute" not in played.problems()
    app.post(f"/v1/disputes/{id}/ruling", {"outcome": "stands", "reason": "Again."}, staff)
    assert f"dispute {id}: the journal does not have just what" in played.problems()


def test_a_delivery_that_is_missing_and_one_that_is_made_up():
    stored = [{"type": "game_ended", "hash": hash} for hash in "ab"]

    def problems(ids):
        receiver = SimpleNamespace(received=[{"id": id} for id in ids])
        return list(deliveries.problems(receiver, stored, seconds=0))

    assert problems("aba") == []
    assert problems("ac") == [
        "the webhook never got 1 of its 2 events",
        "the webhook got an event that is not stored: {'id': 'c'}",
    ]
