import time

from gevent import monkey

from events.turns import taking_turns


def test_long_work_pauses_where_gevent_has_patched_and_not_where_it_is_only_loaded(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert (list(taking_turns(range(3), -1)), pauses) == ([0, 1, 2], [])
    monkeypatch.setattr(monkey, "is_module_patched", lambda name: True)
    assert (list(taking_turns(range(3), -1)), len(pauses)) == ([0, 1, 2], 3)
