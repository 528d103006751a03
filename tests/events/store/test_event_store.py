"""What every event store must do, in memory, on fakeredis and on a real Redis."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from events.store.event_store import PAGE, Conflict, Position

START = Position()


def events(*hashes):
    return [(b"event", b"with the hash %d." % hash) for hash in hashes]


def after(version, hash):
    return Position(version, b" %d." % hash)


def read(event_store, stream="s", *bounds):
    return [(entry.version, tuple(entry.fields)) for entry in event_store.read(stream, *bounds)]


def test_each_stream_has_its_own_events_in_order(event_store):
    event_store.append("s", START, events(1, 2))
    event_store.append("other", START, events(9))
    event_store.append("s", after(2, 2), events(3))
    assert read(event_store) == list(enumerate(events(1, 2, 3), 1))
    assert read(event_store, "s", 1, 2) == [(2, *events(2))]
    assert read(event_store, "s", 3) == read(event_store, "unknown") == []


@pytest.mark.parametrize("expected", [START, after(1, 1), after(2, 7), after(3, 2)])
def test_an_append_at_another_position_is_a_conflict_and_writes_nothing(event_store, expected):
    event_store.append("s", START, events(1, 2))
    with pytest.raises(Conflict):
        event_store.append("s", expected, events(8, 9))
    assert len(read(event_store)) == 2


def test_an_append_that_is_sent_again_is_written_once(event_store):
    for _ in range(2):
        event_store.append("s", START, events(1, 2))
        event_store.append("s", after(2, 2), events(3))
    assert read(event_store) == list(enumerate(events(1, 2, 3), 1))


def test_an_event_may_have_any_bytes_in_any_number_of_fields(event_store):
    fields = [(b"a", b"\0\xff", b"b", b""), (b"c", b"[]")]
    event_store.append("s", START, fields)
    assert read(event_store) == list(enumerate(fields, 1))


def test_a_read_gives_a_page_at_most(event_store):
    event_store.append("s", START, events(*range(PAGE + 1)))
    assert [len(read(event_store, "s", after)) for after in (0, PAGE)] == [PAGE, 1]


def test_of_writers_who_race_for_one_position_one_wins(event_store):
    def append(hash):
        with suppress(Conflict):
            event_store.append("s", START, events(hash))
            return hash

    with ThreadPoolExecutor(8) as pool:
        (winner,) = filter(None, pool.map(append, range(1, 9)))
    assert read(event_store) == [(1, *events(winner))]
