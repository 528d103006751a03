"""Making a webhook and replacing its secret, and what the journal says of that."""

import pytest
import standardwebhooks

from events.errors import Unavailable
from events.schema import timestamps
from service.webhooks.registry import MAX_WEBHOOKS
from tests.service.webhooks.test_webhooks import HOOK, HOSTS, SHORT, app, deliver, status
from tests.support.api import ok, refusal

__all__ = ["app"]  # A fixture, which ruff would take for an unused import.

ROTATE, FULL = f"{HOOK}/secret", (409, "too_many_webhooks")


def put(node, name, admin):
    body = {"url": "http://127.0.0.1/never-sent", "types": ["game_ended"]}
    return node.call("PUT", f"/v1/webhooks/{name}", body, admin)


def entries(app):
    return [entry.data for entry in app.services.journal.read(["webhook_put"])]


def refuse(*_, **__):
    raise Unavailable("The journal is away.")


def valid_secrets(app, receiver, *secrets):
    """Has a message sent. Returns those of the secrets with which a receiver accepts it."""
    sent, valid = len(receiver.signed), []
    app.played(**SHORT), deliver(app)
    for secret in secrets:
        try:
            standardwebhooks.Webhook(secret).verify(*receiver.signed[sent])
        except standardwebhooks.WebhookVerificationError:
            continue
        valid.append(secret)
    return valid


def test_the_journal_tells_of_no_webhook_that_was_one_too_many(app, monkeypatch):
    def record_as_a_rival_comes(*arguments, **data):
        assert refusal(put(app.node(**HOSTS), "rival", app.admin)) == FULL
        assert len(app.services.webhooks.all()) == MAX_WEBHOOKS - 1
        return record(*arguments, **data)

    names, record = [*map(str, range(MAX_WEBHOOKS - 1)), "last"], app.services.recorder.record
    for name in names[:-1]:
        ok(put(app, name, app.admin))
    with monkeypatch.context() as patch:
        patch.setattr(app.services.recorder, "record", record_as_a_rival_comes)
        assert put(app, "last", app.admin).status_code == 201
    assert refusal(put(app, "late", app.admin)) == FULL
    assert [entry["webhook"] for entry in entries(app)] == names

    assert put(app, "last", app.admin).status_code == 200
    app.call("DELETE", "/v1/webhooks/last", token=app.admin)
    assert put(app, "late", app.admin).status_code == 201


def test_with_no_entry_there_is_no_webhook_and_its_place_comes_free(app, monkeypatch):
    monkeypatch.setattr("service.webhooks.registry.MAX_WEBHOOKS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(app.services.recorder, "record", refuse)
        assert [put(app, "lost", app.admin).status_code for _ in range(2)] == [503, 503]
    assert app.services.webhooks.all() == []
    app.clock.advance(60)
    assert put(app, "next", app.admin).status_code == 201


def test_both_secrets_sign_until_the_overlap_ends(app, receiver):
    old = receiver.subscribe(app, app.admin).json()["secret"]
    rotated = app.post(ROTATE, token=app.admin)
    new = rotated["secret"]
    assert rotated["overlap_until"] == timestamps.to_text(app.clock.now + 86_400_000)
    assert receiver.subscribe(app, app.admin).json()["secret"] == new != old
    app.clock.advance(86_399)
    assert valid_secrets(app, receiver, old, new) == [old, new]
    app.clock.advance(1)
    assert valid_secrets(app, receiver, old, new) == [new]
    assert status(app, "overlap_until") == (None,)

    made, rotation, _ = entries(app)
    assert len(rotation.pop("replaced_secret")) == 12
    assert rotation == made | {"overlap_seconds": 86_400}
    assert "whsec_" not in repr([app.get("/v1/journal", app.admin), app.get(HOOK, app.admin)])


def test_with_no_overlap_every_earlier_secret_stops_at_once(app, receiver):
    first = receiver.subscribe(app, app.admin).json()["secret"]
    second = app.post(ROTATE, token=app.admin)["secret"]
    receiver.secret = third = app.post(ROTATE, {"overlap_seconds": 0}, app.admin)["secret"]
    assert valid_secrets(app, receiver, first, second, third) == [third]


@pytest.mark.parametrize(("part", "step"), [("journal", "append"), ("webhooks", "rotate")])
def test_a_rotation_that_was_cut_off_is_repeated_and_happens_once(app, monkeypatch, part, step):
    old = put(app, "shop", app.admin).json()["secret"]
    with monkeypatch.context() as patch:
        patch.setattr(getattr(app.services, part), step, refuse)
        assert app.call("POST", ROTATE, token=app.admin, key="once").status_code == 503
    assert app.services.webhooks.get("shop").secret == old
    first, again = (app.post(ROTATE, token=app.admin, key="once") for _ in range(2))
    assert first == again
    assert (first["secret"] != old, len(entries(app))) == (True, 2)
    other_body = app.call("POST", ROTATE, {"overlap_seconds": 1}, app.admin, key="once")
    assert refusal(other_body)[1] == "idempotency_key_reused"


def test_a_put_does_not_undo_a_rotation_that_comes_while_it_runs(app, monkeypatch):
    def rotate_first(script, keys, *arguments, wait=False):
        if "webhooks" in keys[0] and wait:
            monkeypatch.undo()
            rotated.append(app.post(ROTATE, token=app.admin)["secret"])
        return run(script, keys, *arguments, wait=wait)

    rotated, run = [], app.store.run
    put(app, "shop", app.admin)
    monkeypatch.setattr(app.store, "run", rotate_first)
    assert [put(app, "shop", app.admin).json()["secret"]] == rotated


def test_a_refused_rotation_is_not_in_the_journal(app):
    assert refusal(app.call("POST", ROTATE, token=app.admin)) == (404, "webhook_not_found")
    put(app, "shop", app.admin)
    for seconds in (-1, 604_801, 0.5):
        refused = app.call("POST", ROTATE, {"overlap_seconds": seconds}, app.admin)
        assert refusal(refused) == (422, "invalid_input")
    assert len(entries(app)) == 1
