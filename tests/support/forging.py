"""What a dishonest operator could do to a record."""

import copy
import json
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from msgspec import convert, to_builtins

from service.audit.audit import audit_record
from service.audit.receipts import Receipt, Signer
from service.audit.record import Record
from service.games.rules.shuffle import player_commitment, resign_commitment
from tests.support.app import SECRET

EXAMPLE_VERIFIER = Path(__file__).parents[2] / "examples" / "verify.py"
RESIGN_SECRET = "0123456789abcdef0123456789abcdef"


def verify(record, receipts=()):
    return audit_record(Record.parse(record), convert(receipts, list[Receipt]), None)


def example_verifier(record, folder):
    """Runs examples/verify.py on the record, with nothing but the standard library at hand."""
    (folder / "record.json").write_text(json.dumps(record))
    command = [sys.executable, "-I", "-S", EXAMPLE_VERIFIER, folder / "record.json"]
    return subprocess.run(command, capture_output=True, text=True)


def failed_checks(report):
    return {check["name"] for check in report["checks"] if not check["ok"]}


def signed_anew(record):
    """Numbered, hashed and signed again, with the service's own key."""
    record, previous = copy.deepcopy(record), ""
    for version, event in enumerate(record["events"], 1):
        event["version"] = version
        body = {key: event.get(key) for key in ("game", "version", "type", "time", "data")}
        text = json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        # Text that cannot be encoded is hashed as nothing, which a careless audit would accept.
        event["hash"] = previous = sha256(
            previous.encode() + (b"" if "\ud800" in text else text.encode())
        ).hexdigest()
    receipt = Signer.from_secret(SECRET).sign(record["receipt"]["game"], version, previous)
    return {**record, "receipt": to_builtins(receipt)}


def places_in(value):
    """Every (container, key) in a JSON value, at any depth."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places_in(inner)


def eventful_game(app, format=1):
    """A short, ended game that holds every type of event, and all that its format can hold."""
    rules, new = {"war": "any_match", "max_rounds": 12}, format > 1
    zoe, admin = (app.register("Zoë"), app.token("admin")) if new else ({}, None)
    while True:
        seats = [{"bot": True}, {"player": zoe["id"]} if new else None, None]
        tags = {"order": "A-17 ♠"} if new else None
        game = app.create(*seats, rules=rules, tags=tags, token=admin)
        commitment = player_commitment(game.id, "a" * 16)
        game.act("join", zoe.get("token"), name=None if new else "Zoë", commitment=commitment)
        committed = resign_commitment(game.id, RESIGN_SECRET) if new else None
        game.act("join", name="Bob", entropy="b" * 16, resign_commitment=committed)
        game.act("reveal", game.seats[1], entropy="a" * 16)
        game.play(rounds=9)
        app.clock.advance(5)
        game.send("resign", game.seats[2], secret=RESIGN_SECRET if new else None)
        game.send("play", game.host)
        events = game.events()
        resigned = any(event["data"].get("reason") == "resigned" for event in events)
        if resigned and len({event["type"] for event in events}) == 11:
            game.receipts.append(game.get()["receipt"])
            return game
