"""Keys, signed checkpoints and proofs as text: C2SP signed-note, tlog-checkpoint, tlog-cosignature
and tlog-proof. Each `parse` raises ValueError, with the cause in words.
"""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

LOG, WITNESS = b"\x01", b"\x04"
"""The types of key: one that signs a note, and one that cosigns it with a time."""

NAME = r"[^\s+\x00-\x1f]+"
_KEY = re.compile(rf"({NAME})\+([0-9a-fA-F]{{8}})\+([A-Za-z0-9+/]{{44}})")
_HASH = "[A-Za-z0-9+/]{43}="
_NUMBER = "0|[1-9][0-9]{0,17}"
_SIGNATURE = rf"— {NAME} (?:[A-Za-z0-9+/]{{4}})+(?:[A-Za-z0-9+/]{{2}}==|[A-Za-z0-9+/]{{3}}=)?\n"
_CHECKPOINT = re.compile(rf"({NAME})\n({_NUMBER})\n({_HASH})\n")
_NOTE = re.compile(rf"(.*?\n)\n((?:{_SIGNATURE}){{1,100}})", re.DOTALL)
_PROOF_HEADER = "c2sp.org/tlog-proof@v1\n"
_PROOF = re.compile(rf"(?:extra \S*\n)?index ({_NUMBER})\n((?:{_HASH}\n){{0,63}})\n(.*)", re.DOTALL)


def to_base64(content: bytes) -> str:
    return b64encode(content).decode()


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        if not (found := _CHECKPOINT.fullmatch(text)):
            raise ValueError("a checkpoint begins with three lines: an origin, a size and a hash")
        return cls(found[1], int(found[2]), b64decode(found[3]))

    def __str__(self) -> str:
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"


class Note(NamedTuple):
    """A checkpoint with its signature lines."""

    checkpoint: Checkpoint
    signatures: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Note":
        if not (found := _NOTE.fullmatch(text)):
            raise ValueError("a checkpoint ends with an empty line and its signature lines")
        return cls(Checkpoint.parse(found[1]), signatures_in(found[2]))

    def __str__(self) -> str:
        return f"{self.checkpoint}\n{''.join(self.signatures)}"


def signatures_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(_SIGNATURE, text))


class VerifierKey(NamedTuple):
    name: str
    type: bytes
    public: bytes

    @classmethod
    def parse(cls, text: str, type: bytes = LOG) -> "VerifierKey":
        if not (found := _KEY.fullmatch(text)):
            raise ValueError("a key is a name, +, 8 hex digits, + and 44 characters of base64")
        typed = b64decode(found[3])
        key = cls(found[1], typed[:1], typed[1:])
        if key.id.hex() != found[2].lower():
            raise ValueError("the key's parts do not fit together, so one of them is mistyped")
        if key.type != type:
            whose = "a log" if type == LOG else "a witness"
            raise ValueError(f"this is not the Ed25519 key of {whose}")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self.type + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(self.type + self.public)}"

    def signature_on(self, note: Note) -> str | None:
        """Returns this key's line in the note, if it is genuine. Other keys' lines are ignored."""
        for line in note.signatures:
            _, name, encoded = line.split()
            if name == self.name and (signature := b64decode(encoded)).startswith(self.id):
                return line if self._verifies(signature[4:], str(note.checkpoint)) else None
        return None

    def _verifies(self, signature: bytes, text: str) -> bool:
        if self.type == WITNESS:
            text = f"cosignature/v1\ntime {int.from_bytes(signature[:8])}\n{text}"
            signature = signature[8:]
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, text.encode())
        except InvalidSignature:
            return False
        return True


class SigningKey:
    def __init__(self, origin: str, private: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(private)
        self.verifier = VerifierKey(origin, LOG, self._key.public_key().public_bytes_raw())

    def sign(self, checkpoint: Checkpoint) -> str:
        """Returns the signature line."""
        signature = self.verifier.id + self._key.sign(str(checkpoint).encode())
        return f"— {self.verifier.name} {to_base64(signature)}\n"


class Proof(NamedTuple):
    """Shows that an entry is under a checkpoint. The verifier makes the entry from the record."""

    place: int
    """The entry's index."""
    hashes: list[bytes]
    note: Note

    @classmethod
    def parse(cls, text: str) -> "Proof":
        if not text.startswith(_PROOF_HEADER):
            raise ValueError(f"a proof begins with the line {_PROOF_HEADER.strip()}")
        if not (found := _PROOF.fullmatch(text.removeprefix(_PROOF_HEADER))):
            raise ValueError("a proof has an index, hashes, an empty line and a checkpoint")
        return cls(int(found[1]), list(map(b64decode, found[2].split())), Note.parse(found[3]))

    def __str__(self) -> str:
        return f"{_PROOF_HEADER}index {self.place}\n{hash_lines(self.hashes)}\n{self.note}"


def hash_lines(hashes: list[bytes]) -> str:
    return "".join(f"{to_base64(hash)}\n" for hash in hashes)
