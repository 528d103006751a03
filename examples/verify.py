"""Checks an ended game's hash chain, commitments and shuffles: python verify.py RECORD

It uses the standard library alone, and shares no code with the service. It checks neither the
rules nor the signature, as `war verify` does.
"""

import hashlib
import hmac
import json
import sys
from pathlib import Path

DECK = [rank + suit for rank in [*"23456789", "10", *"JQKA"] for suit in "CDHS"]
CANONICAL = {"sort_keys": True, "separators": (",", ":"), "ensure_ascii": False}


def sha256(*parts):
    texts = (p if isinstance(p, str) else json.dumps(p, **CANONICAL) for p in parts)
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def shuffle(label, cards):
    key = bytes.fromhex(sha256([events[0]["game"], seed, *entropies]))
    return sorted(cards, key=lambda card: hmac.digest(key, f"{label}:{card}".encode(), "sha256"))


def check(holds, what):
    if not holds:
        sys.exit(f"Version {version}: {what} is wrong.")


events = json.loads(Path(sys.argv[1]).read_bytes())["events"]
setup, seed = events[0]["data"], events[-1]["data"].get("seed") or sys.exit("No seed yet.")
seats, previous, version, commitments = setup["seat_count"], "", 1, {}
entropies, reshuffles = [""] * seats, [0] * seats
resign_commitments = {}
check(setup["format"] in (1, 2), "the format")
check(sha256(seed) == setup["commitment"], "the seed")
for version, event in enumerate(events, 1):
    kind, data, seat = event["type"], event["data"], event["data"].get("seat")
    body = {field: event[field] for field in ("game", "version", "type", "time", "data")}
    previous = sha256(previous, body)
    check((event["version"], event["hash"]) == (version, previous), "the hash")
    if kind == "player_joined":
        entropies[seat], commitments[seat] = data["entropy"] or "", data["commitment"]
        resign_commitments[seat] = data.get("resign_commitment")
        check(setup.get("reserved", [None] * seats)[seat] in (None, data["player"]), "the seat")
    elif data.get("reason") == "resigned" and resign_commitments[seat]:
        proof = data["secret"] and sha256(f"resign:{event['game']}:{data['secret']}")
        check(proof == resign_commitments[seat], "the resignation")
    elif kind == "entropy_revealed":
        entropies[seat] = data["entropy"]
        check(sha256(f"{event['game']}:{data['entropy']}") == commitments[seat], "the entropy")
    elif kind == "cards_dealt" and not setup["hands"]:
        dealt = shuffle("deal", DECK)[: 52 // seats * seats]
        check(event["hidden"]["hands"] == [dealt[n::seats] for n in range(seats)], "the deal")
    elif kind == "pile_reshuffled" and setup["rules"]["reshuffle"]:
        reshuffles[seat] += 1
        cards = event["hidden"]["cards"]
        check(cards == shuffle(f"reshuffle:{seat}:{reshuffles[seat]}", cards), "the reshuffle")
print(f"The chain and the shuffles of {version} events hold. The last hash is {previous}.")
