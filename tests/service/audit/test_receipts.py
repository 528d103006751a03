from msgspec import to_builtins

from service.audit.receipts import Signer
from tests.support.forging import failed_checks, signed_anew, verify

SHORT = {"rules": {"max_rounds": 4, "war_cards": 0}}


def test_the_verdict_says_when_no_outside_receipt_was_checked(app):
    game = app.played(**SHORT)
    assert "No outside receipt was checked" in game.get("/audit")["summary"]
    assert "2 outside receipts match" in game.audit()["summary"]


def test_a_receipt_exposes_a_history_that_was_cut_short_and_signed_anew(app):
    game = app.played(**SHORT)
    record = game.get("/record")
    cut = signed_anew({**record, "events": record["events"][:5]})
    assert verify(cut)["verdict"] == "consistent"
    report = verify(cut, game.receipts)
    assert (failed_checks(report), report["first_bad_version"]) == ({"receipts"}, 6)
    assert "cut short" in report["summary"]


def test_a_receipt_exposes_a_rewrite_that_the_rules_allow(app):
    game = app.played(**SHORT)
    record = game.get("/record")
    record["events"][4]["data"]["by"] = "player"
    assert verify(signed_anew(record))["verdict"] == "verified"
    assert (
        "rewritten from a version between 4 and"
        in verify(signed_anew(record), game.receipts)["summary"]
    )


def test_receipts_that_prove_nothing_are_reported_and_fail_no_honest_game(app):
    game, other = app.played(**SHORT), app.create()
    stranger = Signer.from_secret("someone else").sign(game.id, 2, "0" * 64)
    given = [
        {**game.receipts[0], "hash": "0" * 64},
        {**game.receipts[0], "signature": "not hex"},
        to_builtins(stranger),
        other.receipts[0],
    ]
    report = game.audit(given)
    assert [r["status"] for r in report["receipts"]] == [
        "forged",
        "forged",
        "unknown_key",
        "other_game",
    ]
    assert report["verdict"] == "verified"
    assert "forged" in report["summary"]
    assert "No outside receipt" in report["summary"]


def test_after_a_rotation_old_receipts_and_tokens_still_work(app):
    game, ann, admin = app.create(**SHORT), app.register("Ann"), app.token("admin")
    game.api = rotated = app.node(secret="the next secret, also long enough")
    rotated.services.keyring.rotate(rotated.services.signer.public_key)
    game.play()
    old, new = (receipt["key"] for receipt in game.receipts)
    assert {k["key"]: k["current"] for k in rotated.get("/v1/keys")["keys"]} == {
        old: False,
        new: True,
    }
    assert [receipt["status"] for receipt in game.audit()["receipts"]] == ["matches"] * 2
    assert rotated.get("/v1/games", ann["token"])
    assert rotated.get("/v1/feed", admin)


def test_protection_points_out_a_resignation_to_everyone(app):
    game = app.create()
    game.deal(), game.act("resign", game.seats[1])
    stayed, left = game.audit()["protection"]
    assert (stayed["level"], stayed["resigned"], left["resigned"]) == ("none", False, True)
    assert "Seat 2 resigned right after the deal" in stayed["detail"]


def test_a_receipt_does_not_vouch_for_a_broken_chain(app):
    game = app.played(**SHORT)
    record = game.get("/record")
    record["events"][4]["data"]["by"] = "player"
    assert "nothing up to version" not in verify(record, game.receipts)["summary"]
