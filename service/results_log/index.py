"""The layout of the log's index, which says where the entry with a given key is.

A field of a Redis hash costs about 80 bytes, so a field for each entry would be the log's largest
use of memory. Here keys share 65,536 fields, by their first two bytes. A field's value is a run of
records: 11 more bytes of a key, and the entry's place in 5.
"""

from more_itertools import sliced

_RECORD, _KEY_BYTES = 16, 11


def field_of(key: str) -> bytes:
    return bytes.fromhex(key[:4])


def record(key: str, place: int) -> bytes:
    return _rest_of(key) + place.to_bytes(_RECORD - _KEY_BYTES)


def find(records: bytes, key: str) -> int | None:
    """Returns the place of the entry with this key."""
    # 11 bytes of a digest do not turn up by chance across two records.
    at = records.find(_rest_of(key))
    return _place(records[at : at + _RECORD]) if at >= 0 else None


def before(records: bytes, size: int) -> bytes:
    """Returns the records of the log's first `size` entries."""
    return b"".join(each for each in sliced(records, _RECORD) if _place(each) < size)


def _rest_of(key: str) -> bytes:
    return bytes.fromhex(key[4 : 4 + 2 * _KEY_BYTES])


def _place(record: bytes) -> int:
    return int.from_bytes(record[_KEY_BYTES:])
