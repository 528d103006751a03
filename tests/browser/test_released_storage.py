"""What the first release of the page kept in localStorage still opens whole."""

import json
from hashlib import sha256

from playwright.sync_api import expect

ENTROPY = "0123456789abcdef" * 2


def as_released(game, names, status, token=None, **joining):
    """Joins as that page did, and returns what it then kept."""
    commitment = sha256(f"{game.id}:{ENTROPY}".encode()).hexdigest()
    reply = game.act("join", token, commitment=commitment, **joining)
    return {
        "id": game.id,
        "since": 1_790_000_000_000,
        "receipts": game.receipts[:],
        "pinned": [receipt["hash"] for receipt in game.receipts],
        "host": game.host,
        "entropy": ENTROPY,
        "joining": None,
        "seat": reply["seat"],
        "token": reply["token"],
        "summary": {"names": names, "status": status, "outcome": None},
    }


def test_its_players_seats_receipts_and_unanswered_join_all_work(phone, site):
    mum, kid = site.register("Old Mum"), site.register("Old Kid")
    ended, lobby = site.create(None, "Bob", rules={"max_rounds": 2}), site.create(None, None)
    unanswered, key = site.create(None, None), "f" * 32
    games = [
        as_released(ended, ["Old Kid", "Bob"], "playing", kid["token"]),
        as_released(lobby, ["Old Mum"], "open", mum["token"]),
        as_released(unanswered, [], "open", key=key, name="Guest"),
    ]
    for unknown in ("seat", "token", "summary"):
        del games[2][unknown]
    games[2]["joining"] = {"key": key, "name": "Guest", "counted": False}
    ended.act("reveal", ended.seats[0], entropy=ENTROPY)
    ended.play()
    stored = {
        "identity": {"name": "old mum", "counted": True},
        "player:old kid": kid,
        "player:old mum": mum,
        **{f"game:{game['id']}": game for game in games},
    }
    items = [{"name": f"war:{name}", "value": json.dumps(value)} for name, value in stored.items()]
    origins = [{"origin": f"http://127.0.0.1:{site.port}", "localStorage": items}]
    ann = phone(storage_state={"origins": origins}).open()

    ann.sees("Signed in as Old Mum")
    outcome = {0: "You won", 1: "You lost", None: "You drew"}[ended.view()["result"]["winner"]]
    expect(ann.own_game(ended.id)).to_contain_text(f"Old Kid and Bob{outcome}")
    expect(ann.own_game(unanswered.id)).to_contain_text("GuestWaiting for players")
    lobby.act("join", name="Bob")
    ann.follow("Go to the table")
    ann.flip()
    expect(ann.button("Play to the end")).to_be_visible()
    ann.open(f"audit/{ended.id}").sees("Your share of the shuffle is in the record")
    expect(ann.heading("Verified")).to_be_visible()
    assert all(receipt in ann.kept(ended.id)["receipts"] for receipt in games[0]["receipts"])
    assert ann.kept(unanswered.id)["token"] == unanswered.seats[0]

    game = ann.start("Old Kid", counted=True)
    assert site.get(f"/v1/games/{game}")["game"]["seats"][0]["player"] == kid["id"]
    ann.open("account").tap("Sign out", "Yes, sign out")
    ann.page.reload()
    expect(ann.page.get_by_role("button", name="Switch to")).to_have_text(["Switch to Old Mum"])
