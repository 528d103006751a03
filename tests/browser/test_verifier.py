"""The verifier's file as a person uses it, and the page's own audit, which shares its checks."""

import json
import re

import pytest
from msgspec import to_builtins
from playwright.sync_api import expect

from events.schema import timestamps
from service.audit.receipts import Signer
from service.games.rules.shuffle import game_commitment
from tests.browser.verifier import opened, saved
from tests.browser.visitor import DESKTOP, INSECURE_HOST
from tests.service.games.test_clock import wait
from tests.service.games.test_format_2 import committed_game
from tests.support.forging import RESIGN_SECRET, eventful_game, signed_anew

pytestmark = pytest.mark.usefixtures("seeded")

SHORT = {"rules": {"max_rounds": 4, "war_cards": 0}}
STACKED = ["AS AH AD AC", "2S 2H 2D 2C"]
STRANGER = Signer.from_secret("someone else")


@pytest.fixture
def path(app, tmp_path):
    return saved(app, tmp_path)


@pytest.fixture
def verifier(chromium, path):
    with opened(chromium, path) as verifier:
        yield verifier


def line(shown, words):
    (found,) = [check for check in shown["checks"] if words in check]
    return found


def test_a_player_downloads_it_and_checks_a_game_by_keyboard(chromium, visit, site, tmp_path):
    game, ann = site.played("Ann", "<img src=x>", **SHORT), visit()
    with ann.page.expect_download() as download:
        ann.open().page.evaluate("location.href = '/verifier.html'")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    assert path.name == "war-verifier.html"
    (tmp_path / "record.json").write_text(json.dumps(game.get("/record")))
    (tmp_path / "kept.json").write_text(json.dumps(game.receipts))

    with opened(chromium, path, color_scheme="dark") as verifier:
        page, keyboard = verifier.page, verifier.page.keyboard
        # Playwright catches choosers only a moment after the first listener is added.
        page.on("filechooser", lambda _: None)
        page.evaluate("0")
        for name in ("record.json", "kept.json"):
            with page.expect_file_chooser() as chooser:
                keyboard.press("Tab"), keyboard.press("Space")
            chooser.value.set_files(tmp_path / name)
            expect(verifier.heading("Verified")).to_be_visible()
        verifier.sees("The record matches 2 kept receipts")
        verifier.sees("whose key this is was not checked")
        verifier.field("The service's key").fill(f' "{game.receipts[0]["key"].upper()}" ')
        verifier.sees("The record is signed by the key that you gave.")
        for key in ("Tab", "ArrowDown", "Tab", "Enter"):
            keyboard.press(key)
        expect(verifier.field("Round")).to_have_value("2")
        verifier.sees("<img src=x> flips")
        verifier.check_screen()

        verifier.field("The service's key").fill(STRANGER.public_key)
        verifier.sees("does not hold: the record's key is not the one that you gave")
        verifier.check_screen()
        verifier.field("The service's key").fill("abc")
        verifier.sees("The key cannot be read")
        expect(page.locator(".checks")).to_have_count(0)


def test_a_record_and_receipts_are_dropped_together_in_any_order(app, verifier, tmp_path):
    game = app.played(**SHORT)
    files = {tmp_path / "a": game.receipts, tmp_path / "b": game.get("/record")}
    for path, content in files.items():
        path.write_text(json.dumps(content))
    browser = verifier.page.context.new_cdp_session(verifier.page)
    dragged = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
    for type in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": type, "x": 50, "y": 50, "data": dragged})
    verifier.sees("The record matches 2 kept receipts")


def test_the_file_forbids_the_network_and_other_scripts(verifier):
    refused = verifier.page.evaluate(
        """async () => {
            const refused = [];
            addEventListener("securitypolicyviolation", (e) => refused.push(e.effectiveDirective));
            await fetch("data:,x").catch(() => {});
            document.head.append(Object.assign(document.createElement("script"), { text: "1" }));
            await new Promise((resolve) => setTimeout(resolve, 200));
            return refused;
        }"""
    )
    verifier.errors.clear()
    assert sorted(refused) == ["connect-src", "script-src-elem"]


def test_chosen_hands_come_first_and_no_shuffle_gets_a_tick(chromium, path, app):
    record = app.played("Shark", "Bob", hands=STACKED).get("/record")
    with opened(chromium, path, viewport=DESKTOP) as verifier:
        shown = verifier.drop(record)
        verifier.check_screen()
        cut = verifier.drop({**record, "events": record["events"][:-1]})
    assert shown["heading"] == "The creator chose the cards"
    assert shown["sentence"].endswith("Shark won after 4 rounds.")
    for each in (shown, cut):
        assert each["sentence"].startswith("The game's creator chose the cards")
        assert not [check for check in each["checks"] if re.match("✓.*shuffle", check)]
    assert line(shown, "No receipt was checked")[0] != "✓"


def test_the_verdict_tells_of_resignations_and_cancellations(app, verifier):
    proved = committed_game(app)
    proved.act("resign", proved.seats[0], secret=RESIGN_SECRET)
    shown = verifier.drop(proved.get("/record"))
    assert (
        "Ann resigned right after the deal (proved by their secret), and Bob won"
        in shown["sentence"]
    )
    assert not re.search("entropy|digest", json.dumps(shown))

    winning = app.create(hands=STACKED)
    winning.deal(), winning.act("resign", winning.seats[0])
    shown = verifier.drop(winning.get("/record"))
    assert shown["sentence"].endswith(
        "after the deal (not proved), and Bob won; had nobody resigned, Ann would have won."
    )
    assert line(shown, "Nothing proves that Ann")[0] != "✓"

    cancelled = app.create("Ann", None)
    cancelled.act("cancel", cancelled.host)
    shown = verifier.drop(cancelled.get("/record"))
    assert "the host cancelled the game" in shown["sentence"]
    assert not [check for check in shown["checks"] if "reshuffle" in check]


def test_who_would_have_won_is_who_wins_when_the_game_goes_on(app, verifier):
    for _ in range(6):
        game = app.create("Ann", "Bob", None, rules={"max_rounds": 30})
        game.act("join", name="Cy", entropy="c" * 16)
        result = game.play()["game"]["result"]
        record = game.get("/record")
        start, end = record["events"][:5], record["events"][-1]
        out = {key: end[key] for key in ("game", "time")} | {"type": "player_eliminated"}
        left = [{**out, "data": {"round": 1, "seat": s, "reason": "resigned"}} for s in (0, 1)]
        end["data"].update(reason="last_player", winner=2, drawn=[], rounds=0, places=[2, 2, 1])
        shown = verifier.drop(signed_anew({**record, "events": [*start, *left, end]}))
        names = [["Ann", "Bob", "Cy"][seat] for seat in result["drawn"] or [result["winner"]]]
        assert re.findall("Ann|Bob|Cy", shown["sentence"].split("had nobody")[1]) == names


def test_a_receipt_is_judged_with_the_key_that_signed_it(app, verifier):
    game = app.played(**SHORT)
    record, signer = game.get("/record"), app.services.signer
    own, strange = (to_builtins(s.sign(game.id, 2, "0" * 64)) for s in (signer, STRANGER))
    assert "signed by the record's own key" in verifier.drop(record, own)["sentence"]
    assert "signed by another key" in verifier.drop(record, strange)["sentence"]

    echo = to_builtins(STRANGER.sign(game.id, 2, record["events"][1]["hash"]))
    forged = {**game.receipts[0], "hash": "0" * 64}
    shown = verifier.drop(record, [echo, forged, app.create().receipts[0]])
    assert shown["heading"] == "Verified"
    assert re.match("[^✓].*another key.*not valid.*another game", line(shown, "Set aside"))

    verifier.field("The service's key").fill(signer.public_key)
    assert "signed by the key that you gave" in verifier.drop(record, own)["sentence"]
    unsigned = {**record, "receipt": {**record["receipt"], "signature": own["signature"]}}
    assert "the signature on the record is not valid" in verifier.drop(unsigned)["sentence"]


@pytest.mark.parametrize(
    "script",
    [
        "delete Crypto.prototype.subtle",
        "crypto.subtle.importKey = async () => { throw new DOMException('', 'NotSupportedError') }",
    ],
)
def test_a_browser_that_cannot_check_signatures_says_so(chromium, path, app, script):
    game = app.played(**SHORT)
    with opened(chromium, path, script) as verifier:
        shown = verifier.drop(game.get("/record"), game.receipts)
    assert shown["heading"] == "Not fully checked"
    assert "cannot check its signature" in shown["sentence"]
    assert [check[0] for check in shown["checks"] if "sign" in check.split("resign")[0]] == [
        "–"
    ] * 2


def test_an_empty_seed_does_not_free_the_service_from_the_shuffles(app, verifier):
    record = app.played(rules={"max_rounds": 1}).get("/record")
    record["events"][0]["data"]["commitment"] = game_commitment("")
    record["events"][-1]["data"].update(seed="", hands=None)
    assert "the seed is not the one" in verifier.drop(signed_anew(record))["sentence"]


def test_every_round_is_told_as_the_service_tells_it(app, verifier):
    last_card = {"short_war": "last_card", "ace": "low", "reshuffle": False, "max_rounds": 6}
    for game in (
        eventful_game(app, 2),
        app.played("A", "B", "C", hands=["8S 2C", "8H 2D", "3C 4C"]),
        app.played("A", "B", "C", "D", hands=["8S", "8H", "3C 4C", "5C 6C"]),
        app.played(hands=["8S AC 3C", "8H 2D"], rules=last_card),
        app.played(hands=["8S", "8H"]),
    ):
        verifier.drop(game.get("/record"))
        for number in range(1, game.view()["round"] + 1):
            told = re.sub(r", after \d+ seconds", "", " ".join(verifier.account(number)))
            account = game.get(f"/rounds/{number}")["account"]
            assert told == " ".join(line for line in account if not line.endswith(" UTC."))
    verifier.account(99)
    verifier.sees("Choose a round from 0 to 1.")


def test_a_round_has_its_times_and_how_long_the_clock_waited(app, verifier):
    game = app.create(turn_seconds=90, hands=STACKED)
    game.deal(), wait(app, 12), game.flip(0), wait(app, 80)
    verifier.drop(game.get("/record"))
    ann, bob, *_ = verifier.account(1)
    assert ann == "Ann flips the ace of spades (AS), after 12 seconds."
    assert "waited 1 minute and 32 seconds (the limit is 1 minute and 30 seconds)" in bob
    verifier.sees(timestamps.to_text(app.clock.now).replace("T", " ").replace("Z", " UTC"))


def test_files_are_read_as_people_save_them(app, verifier):
    game = app.create("Zoë ♠", "Bob", **SHORT)
    reply, record = game.play(), game.get("/record")
    pretty = json.dumps(record, indent=2, sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    lines = "\r\n\r\n".join(map(json.dumps, [game.receipts[0], reply])) + "\r\n"
    for encoding, receipts, kept in [
        ("utf-8-sig", json.dumps(game.receipts[0]), "1 kept receipt"),
        ("utf-16", lines, "2 kept receipts"),
        ("utf-16-be", json.dumps(reply, indent=1), "1 kept receipt"),
        ("utf-16-le", json.dumps({"receipts": game.receipts}), "2 kept receipts"),
    ]:
        verifier.choose("Add receipts", receipts.encode(encoding), "kept")
        verifier.sees("Now add the game's record.")
        verifier.choose("Choose the record", pretty.encode(encoding), "record")
        verifier.sees(f"The record matches {kept}")
        verifier.button("Remove record").click(), verifier.button("Remove kept").click()


def test_bad_input_gets_its_reason_and_no_verdict(app, verifier):
    record = app.played("Zoë", "Bob", **SHORT).get("/record")
    text = json.dumps(record, ensure_ascii=False)
    for content, reason in [
        (b" \n", "it is empty"),
        (b"<html>", "it is not JSON"),
        (text[:500].encode(), "it is cut short"),
        (text.encode("latin-1"), "it is not text in UTF-8 or UTF-16"),
        (text.replace('"card":', '"card": "AS", "card":').encode(), "the same key twice"),
        (b"[" * 100_000, "nested more deeply"),
        ({**record, "format": 3}, "its format is 3, so a newer verifier is needed"),
        ({**record, "format": 3, "events": [{"tournament": "a" * 20}]}, "a tournament's record"),
        ({**record, "format": "1"}, 'its format, "1", is no number'),
        ({**record, "events": []}, "it has no events"),
        ({**record, "events": [None]}, "its event 1 is not an event"),
        ({**record, "receipt": None}, "it lacks the signed receipt"),
        (record["receipt"], "it is not a game's record"),
        (app.call("GET", "/v1/games/none/record").content, 'refusal by the service, "game_not'),
    ]:
        verifier.choose("Choose the record", content)
        verifier.sees(reason)
        expect(verifier.page.locator("#verdict, #details")).to_have_text(["", ""])
    verifier.check_screen()
    verifier.choose("Choose the record", record)
    expect(verifier.heading("Verified")).to_be_visible()
    for content, reason in [([], "holds no receipt"), (record, "cannot vouch for itself")]:
        verifier.choose("Add receipts", content)
        verifier.sees(reason)
        expect(verifier.heading("Verified")).to_have_count(0)


def test_a_bad_file_holds_back_the_verdict_until_it_is_removed(app, verifier):
    game = app.played(**SHORT)
    verifier.choose("Add receipts", b"{", "cut")
    verifier.choose("Choose the record", game.get("/record"), "record")
    verifier.choose("Add receipts", game.receipts, "kept")
    verifier.sees("2 receipts")
    verifier.sees("cut cannot be read: it is cut short.")
    verifier.button("Remove cut").click()
    expect(verifier.heading("Verified")).to_be_visible()


def test_a_fault_names_its_round_and_its_player_and_no_sentence_holds_a_key(app, verifier):
    game = app.played(hands=STACKED)
    for version, change, words in [
        (-1, {"winner": 1}, "end of the game with Bob as the winner, but the rules give Ann"),
        (-3, {"seat": 1}, "being collected with Bob as the player, but the rules give Ann"),
        (-3, {"count": 9}, "for Ann with 9 cards as the number, but the rules give 2 cards"),
        (-4, {"seat": 0}, "has Ann play out of turn"),
    ]:
        record = game.get("/record")
        record["events"][version]["data"].update(change)
        assert re.search(
            f"in round 4, event [0-9]+ .*{words}", verifier.drop(signed_anew(record))["sentence"]
        )
    shown = verifier.drop(game.get("/record"), to_builtins(STRANGER.sign(game.id, 2, "0" * 64)))
    assert STRANGER.public_key not in shown["sentence"]
    assert line(shown, "contradicts").endswith(f".The key: {STRANGER.public_key}")


def test_the_page_goes_on_painting_while_a_long_record_is_checked(app, verifier):
    hands = ["AS 2S", "3H KH"]
    record = app.played(hands=hands, rules={"reshuffle": False}).get("/record")
    assert len(record["events"]) >= 40_000
    verifier.page.evaluate(
        """() => {
            window.shown = new Set();
            setInterval(() => shown.add(document.querySelector("progress").value));
        }"""
    )
    assert "drew after 10,000 rounds" in verifier.drop(record)["sentence"]
    assert verifier.page.evaluate("shown.size") > 3
    assert verifier.account(9_999)


def own_checks(visitor, record, own):
    """What the web page's audit finds, a line for each check."""
    game, events, receipt = record["events"][0]["game"], record["events"], record.get("receipt")
    found = visitor.call("game/verify.js", "verify", game, events, own, None, receipt)
    marks = [("✓" if check["complete"] else "-") if check["ok"] else "✗" for check in found]
    return "\n".join(mark + check["detail"] for mark, check in zip(marks, found, strict=True))


@pytest.mark.parametrize("host", ["127.0.0.1", INSECURE_HOST])
def test_the_pages_own_audit_makes_the_same_checks(visit, app, host):
    game, ann = app.played(**SHORT), visit(host=host).open()
    record, own = game.get("/record"), {"receipts": game.receipts}
    honest = own_checks(ann, record, own)
    assert ("✓The record matches 2 kept receipts" in honest, "✗" in honest) == (True, False)
    assert ("✓The record is signed" in honest) == (host != INSECURE_HOST)
    assert "-The record came with no sig" in own_checks(ann, {"events": record["events"]}, own)

    record["events"][4]["data"]["card"] = record["events"][5]["data"]["card"]
    changed = own_checks(ann, record, own)
    assert "✗Event 5 does not match its hash." in changed
    assert re.search("✗In round 1, event 5 shows a flip for Ann with the .* as the card", changed)
    assert not re.search("✓.*(receipt|signed)", changed)
    assert "✗The record contradicts the receipt" in own_checks(ann, signed_anew(record), own)
    record["events"][0]["data"]["format"] = 3
    assert own_checks(ann, record, None).startswith("-This page does not know format 3")
