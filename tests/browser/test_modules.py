"""What the page works out for itself, against other implementations."""

import json
from hashlib import sha256
from pathlib import Path

from playwright.sync_api import expect

TYPED = json.loads((Path(__file__).parents[1] / "cases" / "typed.json").read_text())

FOLD = """async ([events, versions]) => {
    const { Timeline } = await import("/web/game/timeline.js");
    const { statusOf, waitingFor } = await import("/web/game/fold.js");
    const timeline = new Timeline();
    events.forEach((event) => timeline.add(event));
    return versions.map((version) => timeline.tableAt(version)).map((table) => ({
        version: table.version,
        status: statusOf(table),
        round: table.round,
        war_depth: table.warDepth,
        waiting: waitingFor(table),
        aside_count: table.aside.length,
        seats: table.seats.map((seat) => ({
            name: seat.name,
            hand_count: seat.hand.length,
            discard_count: seat.discard.length,
            out: seat.out,
            table: events[0].hidden ? seat.laid : seat.faces,
            ...(events[0].hidden && { hand: seat.hand, discard: seat.discard }),
        })),
    }));
}"""


def test_sha256_agrees_with_hashlib(visit):
    texts = ["x" * length for length in range(200)] + ["Zoë ♠ مريم 🂡", "long " * 20_000]
    script = "async (texts) => texts.map((await import('/web/lib/sha256.js')).sha256)"
    digests = visit().open().page.evaluate(script, texts)
    assert digests == [sha256(text.encode()).hexdigest() for text in texts]


def test_qr_codes_agree_with_another_encoder(visit):
    """The digests are of python-qrcode's squares, in byte mode at level L with mask 0."""
    counting = "".join(f"{n:03}-" for n in range(60))
    expected = {
        "a" * 17: "a88ed35a6a2b326e",
        "a" * 18: "ef214b6178cf55a1",
        "a" * 53: "592fbc8fef4a03c9",
        "a" * 106: "e5a3ae4b06533121",
        "http://192.168.1.20:8000/#/game/0-pygceia3c726rwjyn4r5": "c42a911e3061fe4d",
        counting[:107]: "795a7d37746b0c22",
        counting[:154]: "16766fdd77061141",
        counting[:192]: "89b7b78cc6689888",
        counting[:230]: "d2609331b5d8ae0c",
    }
    visitor = visit().open()
    for text, digest in expected.items():
        grid = visitor.call("lib/qr.js", "qrCode", text)
        assert sha256(b"".join(map(bytes, grid))).hexdigest().startswith(digest)
    assert visitor.call("lib/qr.js", "qrCode", "a" * 231) is None


def test_a_games_id_is_read_as_people_type_it_and_as_mail_programs_leave_it(visit, site):
    visitor, id = visit().open(), "0-abcdefghijklmnopqrst"
    more = [
        f"<https://games.example/#/game/{id}>",
        "https://games.example/#/game/0-abcdefgh=\r\nijklmnopqrst",
        "> https://games.example/#/game/0-abcdefgh\n> ijklmnopqrst",
        f"https://check.example/?url=https%253A%252F%252Fg.example%252F%2523%252Fgame%252F{id}&x=1",
        "0\u2013ABCDEFGH\u0130JKLMNOPQRST\u200b",
    ]
    for typed in TYPED["game_ids"]["typed"] + more:
        assert visitor.call("lib/typed.js", "readGame", typed)["id"] == id, typed
    for typed in ("", id[:-1], f"{id}u", "https://games.example/#/standings"):
        assert visitor.call("lib/typed.js", "readGame", typed) is None, typed

    game = site.create("Ann", None)
    visitor.open(f"GAME/{game.id.upper()}.?utm_source=mail").sees("Join this game")
    expect(visitor.page).to_have_url(f"{visitor.url}/#/game/{game.id}")


def test_the_name_box_counts_characters_and_seats_that_look_alike_are_told_apart(visit, site):
    ann = visit().open()
    box = ann.field("Your name")

    def fault(name):
        box.clear()
        ann.page.keyboard.insert_text(name)
        return box.evaluate("(box) => box.validationMessage")

    assert fault("🂡" * 41) == "A name has at most 40 characters, and this has 41."
    assert fault(" " + "e\u0301" * 40) == ""
    for name in TYPED["not_names"]["names"]:
        assert fault(name) == "A name needs a character that can be seen."
    assert fault("a" + "🂡" * 39) == ""
    ann.button("Play a bot").click()
    assert site.get(f"/v1/games/{ann.game}")["game"]["seats"][0]["name"] == "a" + "🂡" * 39

    for kind, ends in (("same_name", [" (seat 1)", " (seat 2)"]), ("different_names", ["", ""])):
        for pair in TYPED[kind]["pairs"]:
            seats = [{"name": name, "kind": "guest"} for name in pair]
            labels = ann.call("game/names.js", "labelSeats", seats)
            assert [label["name"] for label in labels] == [pair[n] + ends[n] for n in (0, 1)]


def crowded(site):
    rules = {"war": "any_match", "short_war": "last_card", "war_cards": 1, "max_rounds": 25}
    return site.played(*"ABCDEFGH", rules=rules)


def short_of_cards(site):
    return site.played("A", "B", "C", hands=["8S 2C", "8H 2D", "3C 4C"])


def resigned_in_a_war(site):
    game = site.create("A", "B", "C", hands=["8S 2C 3C 4C AS", "8H 2D 3D 4D KH", "5C 6C"])
    game.deal()
    for seat in range(3):
        game.flip(seat)
    game.act("resign", game.seats[0])
    game.play()
    return game


def still_running(site):
    game = site.create("A", None, rules={"reshuffle": False})
    entropy = "e" * 16
    game.act("join", name="B", commitment=sha256(f"{game.id}:{entropy}".encode()).hexdigest())
    game.act("reveal", game.seats[1], entropy=entropy)
    game.play(rounds=8)
    return game


def longer_than_a_copy(site):
    hands = ["AS 2S", "3H KH"]
    return site.played(hands=hands, rules={"reshuffle": False, "max_rounds": 110})


def test_the_fold_agrees_with_the_api_at_every_version(visit, site):
    page = visit().open().page
    for make in (crowded, short_of_cards, resigned_in_a_war, still_running, longer_than_a_copy):
        game = make(site)
        events = game.events()
        for table in page.evaluate(FOLD, [events, list(range(1, len(events) + 1))]):
            served = game.view(version=table["version"])
            served["seats"] = [like(table["seats"][0], seat) for seat in served["seats"]]
            assert table == like(table, served), make.__name__
    assert len(events) > 200


def like(model, served):
    return {name: served[name] for name in model}
