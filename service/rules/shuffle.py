"""Every shuffle follows from the committed seed and the players' entropy."""

import hmac
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from events.cards import Card
from events.digests import canonical, digest


def game_commitment(seed: str) -> str:
    return digest(seed)


def player_commitment(game: str, entropy: str) -> str:
    return digest(f"{game}:{entropy}")


@lru_cache(maxsize=256)
def shuffle_key(game: str, seed: str, *entropies: str) -> bytes:
    return sha256(canonical([game, seed, *entropies])).digest()


def shuffled(key: bytes, label: str, cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: hmac.digest(key, f"{label}:{card}".encode(), "sha256"))
