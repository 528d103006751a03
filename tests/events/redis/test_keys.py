"""The list of keys is whole and true, since backup, restore and erasure go by it."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from events.redis import keys
from events.store.event_store import Position
from service.operations import backup_file
from tests.support.api import ok
from tests.support.app import OPERATOR
from tests.support.cup import Cup
from tests.support.results_log import fill

ROOT = Path(__file__).parents[3]


def kind_of(key):
    (kind,) = [kind for kind in keys.ALL if fnmatchcase(key.decode(), kind.pattern)]
    return kind


@pytest.fixture
def used(app, redis_server):
    """A store in which most things have been done."""
    node, admin = app.node(rate_limit=600, webhook_hosts="127.0.0.1"), app.token("admin")
    ok(node.call("PUT", "/v1/feed/groups/g", {"max_attempts": 1}, admin))
    webhook, _ = node.services.webhooks.put("w", "http://127.0.0.1/", ["game_ended"])
    node.services.webhooks.note(webhook, "disabled", 0)
    player = node.post("/v1/players", {"name": "Quixote"}, key="k" * 16)
    customer = node.post("/v1/players", {"name": "Bob", "external_id": "quixote-1"}, admin)
    ended = node.match(player, customer, rules={"max_rounds": 3})
    node.post("/v1/games", {"seats": ["Quixote", None]}, key="k" * 16)
    ok(node.call("PUT", f"{ended.path}/rematch", {"game": ended.id}, ended.host))
    complaint = {"claim": "Quixote says so", "receipts": ended.receipts}
    node.post(f"{ended.path}/disputes", complaint, ended.seats[0])
    app.services.streams.append(keys.STREAM("own"), Position(), [(b"event", b"{}")])
    Cup(node, admin, [player, customer], node.manage, name="Quixote's").act("start")
    app.services.staff.revoke(app.token("feed"), OPERATOR)
    node.log_results(), fill(node.services.results_log.store, 256)
    node.project(), node.jobs.run_clock(), node.jobs.trim_feed(), node.services.dispatcher.run()
    redis_server.client.config_set("rdbcompression", "no")
    return {key: kind_of(key) for key in redis_server.client.scan_iter()}


def test_every_key_is_listed_with_its_type_and_says_if_it_holds_names(used, redis_server):
    client = redis_server.client
    assert {key: client.type(key).decode() for key in used} == {k: v.type for k, v in used.items()}
    with_names = {kind for key, kind in used.items() if b"quixote" in client.dump(key).lower()}
    assert with_names == {
        keys.PLAYERS,
        keys.PLAYER_NAMES,
        keys.PLAYER_INDEX,
        keys.EXTERNAL_IDS,
        keys.PEOPLE,
        keys.ROWS,
        keys.JOURNAL_TEXTS,
        keys.TOURNAMENT_NAMES,
    }
    assert all(kind.holds_names for kind in with_names)


def test_every_primary_key_comes_back_from_a_backup_even_a_new_kind(
    app, used, redis_server, tmp_path, monkeypatch
):
    monkeypatch.setattr(keys, "ALL", [*keys.ALL])
    redis_server.client.hset(keys.Key("war:{meta}:new:<id>", "hash", "primary")(7), "a", "b")
    primary = {key for key in redis_server.client.scan_iter() if kind_of(key).role == "primary"}
    assert {kind_of(key) for key in primary} == {k for k in keys.ALL if k.role == "primary"}
    backup_file.write(tmp_path / "backup", 1, app.services.begin_backup().frames(""))
    redis_server.client.flushall()
    app.services.restorer.run(tmp_path / "backup", app.services.signer.public_key)
    assert primary - set(redis_server.client.scan_iter()) == set()


def test_a_new_key_with_names_must_be_given_a_way_to_erase_them(app, monkeypatch):
    monkeypatch.setattr(keys, "ALL", [*keys.ALL])
    keys.Key("war:{meta}:nicknames", "hash", "primary", holds_names=True)
    with pytest.raises(KeyError):
        app.node()


def test_no_other_file_spells_out_a_key():
    sources = [
        path for name in ("events", "projections", "service") for path in (ROOT / name).rglob("*")
    ]
    spelling = [p.name for p in sources if p.suffix in (".py", ".lua") and "war:{" in p.read_text()]
    assert spelling == ["keys.py"]


def test_the_docs_list_every_key():
    page = (ROOT / "docs/storage.md").read_text()
    short = {kind: re.sub(r".*:", "…:", kind.template) for kind in keys.ALL}
    assert [
        k.template
        for k in keys.ALL
        if f"`{k.template}`" not in page and f"`{short[k]}`" not in page
    ] == []
