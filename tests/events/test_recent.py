from events.recent import Recent


def test_a_full_cache_drops_the_entry_that_was_put_longest_ago():
    recent = Recent(2)
    for value, key in enumerate("abac"):
        recent.put(key, value)
    assert recent == {"a": 2, "c": 3}
