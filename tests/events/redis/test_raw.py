"""Keys are copied as they are."""

from more_itertools import flatten

from events.redis.raw import RawKeys


def test_entries_keep_their_ids_and_their_own_fields_though_each_write_is_sent_twice(store):
    shapes = [[b"a", b"1"], [b"a", b""], [b"b", b"\xff\0", b"a", b"2"], [b"b", b"3"], [b"a", b"4"]]
    entries = [(b"7-%d" % number, fields) for number, fields in enumerate(shapes)]
    raw = RawKeys(store)
    for write in raw.stream_writes("stream", entries):
        write(), write()
    assert list(map(tuple, flatten(raw.read_stream("stream", "0", "+")))) == entries
