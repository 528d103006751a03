"""`handle`, with an aggregate that is no game, on every event store."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import Struct

from events.errors import Refused, Unavailable
from events.journal import salted
from events.schema.ids import random_id
from service.disputes.decider import Open
from service.handling import decider
from service.handling.decider import Decider, handle
from service.handling.idempotency import UNKEYED
from service.handling.streams import StreamRepository
from tests.support.app import OPERATOR


class Taken(Struct, tag="taken"):
    count: int


def decide(left, count):
    if count > left:
        raise Refused("sold_out", "Too few are left.")
    return [Taken(count)] if count else []


TICKETS = Decider(10, decide, lambda left, event: left - event.count)


def take(event_store, count, tickets=TICKETS):
    return handle(tickets, StreamRepository(event_store, "cup", Taken), count)


def stored(event_store):
    return [event.count for event in StreamRepository(event_store, "cup", Taken).events()]


def test_a_command_is_decided_on_all_earlier_events(event_store):
    assert [take(event_store, count) for count in (6, 0, 4)] == [[Taken(6)], [], [Taken(4)]]
    with pytest.raises(Refused, match="Too few"):
        take(event_store, 1)
    assert stored(event_store) == [6, 4]


def overtaken(event_store, rivals):
    def decide_slowly(left, count):
        if rivals:
            take(event_store, rivals.pop())
        return decide(left, count)

    return Decider(10, decide_slowly, TICKETS.evolve)


def test_a_command_that_is_overtaken_is_decided_again(event_store):
    take(event_store, 3, overtaken(event_store, [3]))
    with pytest.raises(Refused, match="Too few"):
        take(event_store, 3, overtaken(event_store, [2]))
    assert stored(event_store) == [3, 3, 2]


def test_a_stream_that_keeps_changing_is_reported_as_busy(event_store, monkeypatch):
    monkeypatch.setattr(decider, "MAX_CONFLICTS", 2)
    with pytest.raises(Unavailable, match="kept changing"):
        take(event_store, 5, overtaken(event_store, [1, 1]))
    assert stored(event_store) == [1, 1]


def test_each_of_many_disputes_at_once_costs_no_more_than_each_of_a_few(app, redis_server):
    def commands_each(count):
        def complain(number):
            game = f"{count}-{number:020}"
            command = Open(random_id(), game, 0, None, salted("Unfair."), "", OPERATOR)
            nodes[number % 2].open(command, UNKEYED, lambda size: None)

        before = redis_server.client.info()["total_commands_processed"]
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(complain, range(count)))
        return (redis_server.client.info()["total_commands_processed"] - before) / count

    nodes = [app.node().services.disputes for _ in range(2)]
    few, many = commands_each(32), commands_each(512)
    assert app.services.journal.end() == 544
    # Two workers take turns, so an append is decided once or twice, whatever the number.
    assert many <= 1.5 * few
    assert many < 50
