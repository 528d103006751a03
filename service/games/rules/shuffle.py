"""Every shuffle follows from the committed seed and the players' entropy."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from events.schema.cards import Card
from events.schema.digests import canonical, digest


def game_commitment(seed: str) -> str:
    return digest(seed)


def player_commitment(game: str, entropy: str) -> str:
    return digest(f"{game}:{entropy}")


def resign_commitment(game: str, secret: str) -> str:
    return digest(f"resign:{game}:{secret}")


@lru_cache(maxsize=256)
def shuffle_key(game: str, seed: str, *entropies: str) -> bytes:
    return sha256(canonical([game, seed, *entropies])).digest()


def shuffled(key: bytes, label: str, cards: Iterable[Card]) -> list[Card]:
    # Keyed once and copied for each card, which halves the cost of a shuffle.
    labelled = HMAC(key, SHA256())
    labelled.update(f"{label}:".encode())

    def position(card: Card) -> bytes:
        mac = labelled.copy()
        mac.update(card.encode())
        return mac.finalize()

    return sorted(cards, key=position)
