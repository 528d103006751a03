"""The results log, as a client that we did not write reads it, and made-up entries to fill it."""

import json
import random
from base64 import b32encode

from more_itertools import chunked
from tlog_scales.reader import TilesReader
from tlog_scales.signing import Vkey, VkeySet
from tlog_scales.tiles import leaf_hash

from service.results_log.entries import Result, reference
from service.results_log.store import Subject


class Reader(TilesReader):
    """`tlog-scales` on an `Api`. It has checked the newest checkpoint's signature and root."""

    def __init__(self, api, key=None):
        super().__init__(self)
        self._api = api
        self.checkpoint = self.get_checkpoint()
        trusted = VkeySet(Vkey.from_string(key or api.get("/v1/log")["key"]))
        assert trusted.verify(self.checkpoint.signatures, self.checkpoint)
        assert self.calculate_root_hash() == self.checkpoint.root_hash

    def get(self, *path):
        response = self._api.call("GET", "/v1/log/" + "/".join(path))
        return response.content if response.is_success else None

    def entry(self, index):
        content = self.get_entry(index)
        proof = self.get_inclusion_proof(index, self.size)
        proof.check(leaf_hash(content), self.checkpoint.root_hash)
        return json.loads(content)

    def entries(self):
        return [self.entry(index) for index in range(self.size)]

    def extends(self, earlier):
        return earlier.size <= self.size and self.mth(0, earlier.size) == earlier.root_hash


def made_up_id(number, seed=0):
    return f"{seed}-{b32encode(number.to_bytes(15)).decode().lower()[4:]}"


def made_up(count, players=(None, None), seed=0):
    """Yields results between two of these players, in games that were never played."""
    chance = random.Random(seed)
    for number in range(count):
        hash, game = chance.randbytes(32).hex(), reference(made_up_id(number, seed))
        two, wars = chance.sample(players, 2), [chance.randrange(9), chance.randrange(9)]
        yield Result(hash, "2026-01-01T00:00:00.000Z", game, None, 0, [], two, wars)


def append(store, entries):
    for some in chunked(entries, 2048):
        assert store.append([(Subject("made-up", "-"), entry) for entry in some], {}, {})


def fill(store, count):
    append(store, made_up(count, seed=store.head().size))
