"""The page against a service that does not keep its word, played by rewriting its replies."""

from hashlib import sha256

from playwright.sync_api import expect

from events.schema.digests import canonical
from tests.browser.dishonest import change_a_card, rewrite
from tests.support.waiting import eventually


def change_a_card_and_every_hash(reply):
    change_a_card(reply)
    previous = ""
    for event in reply["events"]:
        body = {name: event[name] for name in ("game", "version", "type", "time", "data")}
        previous = event["hash"] = sha256(previous.encode() + canonical(body)).hexdigest()


def test_a_rewritten_history_is_caught_by_a_kept_receipt_though_the_service_vouches_for_it(
    visit, site
):
    game, ann = site.played(rules={"max_rounds": 2}), visit().open()
    ann.keep(game.id, receipts=game.receipts)
    rewrite(ann, "**/record", change_a_card_and_every_hash)
    ann.open(f"audit/{game.id}").sees("The record contradicts the receipt")
    expect(ann.heading("Failed")).to_be_visible()
    ann.check_screen()

    rewrite(ann, "**/events?*", change_a_card_and_every_hash)
    ann.open(f"replay/{game.id}").sees("not the one that this browser has receipts for")
    assert ann.kept(game.id)["pinned"] == [game.receipts[-1]["hash"]]


def test_nothing_is_revealed_against_a_receipt_for_another_table(visit, site):
    game, ann = site.create(None, "Bob"), visit()
    rewrite(ann, "**/actions", lambda reply: reply["receipt"].update(hash="0" * 64))
    ann.open(f"game/{game.id}").join("Ann")
    ann.sees("your share of the shuffle stays secret")
    assert game.view()["waiting"] == [0]


def test_a_long_game_keeps_few_receipts_but_always_the_first_and_the_newest(visit, site):
    ann = visit()
    game = ann.start("Ann", friends=0, bots=1)
    ann.sees("Your turn.")
    ann.open()
    ann.page.evaluate(
        """async (game) => {
            const { keepReceipt } = await import("/web/game/kept.js");
            for (let version = 10; version <= 900; version++) {
                keepReceipt({ game, version, hash: `hash ${version}` });
            }
        }""",
        game,
    )
    versions = [receipt["version"] for receipt in ann.kept(game)["receipts"]]
    assert len(versions) <= 32
    assert (versions[:2], versions[-1]) == ([2, 3], 900)


def test_the_page_resigns_with_its_secret_and_the_seats_token_alone_cannot(visit, site):
    ann = visit()
    game = ann.start("Ann", friends=0, bots=1)
    ann.sees("Your turn.")
    forged = site.call(
        "POST", f"/v1/games/{game}/actions", {"type": "resign"}, ann.kept(game)["token"]
    )
    assert forged.json()["code"] == "wrong_secret"
    for name in ("Resign", "Yes, resign"):
        ann.button(name).click()
    eventually(lambda: site.get(f"/v1/games/{game}")["game"]["result"])
    assert site.get(f"/v1/games/{game}/audit")["protection"][0]["resignation"] == "proved"
    ann.open(f"audit/{game}").sees("Only this browser's secret can resign your seat.")

    def drop_the_secret(record):
        next(e for e in record["events"] if "secret" in e["data"])["data"]["secret"] = None

    rewrite(ann, "**/record", drop_the_secret)
    ann.keep(game, resignSecret="another secret")
    ann.page.reload()
    ann.sees("shows Ann as resigning, without their secret.")
    ann.sees("others could resign for you")


def test_a_seat_whose_commitment_to_resign_was_dropped_reveals_nothing(visit, site):
    def drop_it(route):
        route.continue_(post_data={**route.request.post_data_json, "resign_commitment": None})

    game, ann = site.create(None, "Bob", format=2), visit()
    ann.page.route("**/actions", drop_it)
    ann.open(f"game/{game.id}").join("Ann")
    ann.sees("your share of the shuffle stays secret")
    assert game.view()["waiting"] == [0]
    ann.open(f"audit/{game.id}").sees("others could resign for you")
    expect(ann.heading("Failed")).to_be_visible()
