"""What the page works out for itself, against other implementations."""

from hashlib import sha256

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
    expected = {
        "a" * 17: "a88ed35a6a2b326e",
        "a" * 18: "ef214b6178cf55a1",
        "a" * 53: "592fbc8fef4a03c9",
        "a" * 106: "e5a3ae4b06533121",
        "http://192.168.1.20:8000/#/game/0-pygceia3c726rwjyn4r5": "c42a911e3061fe4d",
    }
    visitor = visit().open()
    for text, digest in expected.items():
        grid = visitor.call("lib/qr.js", "qrCode", text)
        assert sha256(b"".join(map(bytes, grid))).hexdigest().startswith(digest)
    assert visitor.call("lib/qr.js", "qrCode", "a" * 107) is None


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
