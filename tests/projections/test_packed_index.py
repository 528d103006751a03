"""The packed part of an index answers as a sorted set of the same texts would."""

import random

import pytest

from events.redis import keys
from projections.changes import Changes
from projections.engine.read_model_store import ReadModelStore


@pytest.mark.parametrize("seed", range(3))
def test_pages_hold_exactly_the_texts_that_were_added_and_not_removed(any_app, seed):
    models, chance, expected = ReadModelStore(any_app.store), random.Random(seed), set()
    models.begin_shadow("texts", 1, packed=True)
    model = models.shadow("texts")

    def text():
        return "".join(chance.choices("ab|c-", k=chance.randrange(1, 6)))

    for _ in range(12):
        start, changes = model.checkpoint(), Changes(model, [])
        added = {text() for _ in range(chance.choice([1, 40, 300]))}
        removed = {each for each in sorted(expected) if chance.random() < 0.2} | {text()}
        changes.index_settled(*added)
        changes.index_settled(*removed, present=False)
        assert changes.commit(start, None, None)
        expected = (expected | added) - removed
        for low, high, limit in ("", "~", 10_000), (*sorted([text(), text()]), 70):
            within = sorted((each for each in expected if low <= each < high), reverse=True)
            assert model.packed_index.last_of(low, high, limit) == within[:limit]
    assert 4 < any_app.store.call("ZCARD", keys.INDEX("texts", "shadow")) < len(expected) / 10
