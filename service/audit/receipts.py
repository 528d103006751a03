"""A receipt is the service's signature on one point of a game's hash chain."""

import hmac

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct


class Receipt(Struct, frozen=True):
    game: str
    version: int
    hash: str
    key: str
    signature: str

    def is_genuine(self) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.key))
            key.verify(bytes.fromhex(self.signature), _text(self.game, self.version, self.hash))
        except (InvalidSignature, ValueError):
            return False
        return True


class Signer:
    def __init__(self, private_key: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(private_key)
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    @classmethod
    def from_secret(cls, secret: str) -> "Signer":
        return cls(hmac.digest(secret.encode(), b"war-signing-key-v1", "sha256"))

    def sign(self, game: str, version: int, hash: str) -> Receipt:
        signature = self._key.sign(_text(game, version, hash))
        return Receipt(game, version, hash, self.public_key, signature.hex())


def _text(game: str, version: int, hash: str) -> bytes:
    return f"war-receipt-v1:{game}:{version}:{hash}".encode()
