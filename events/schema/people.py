"""Players' names and token digests. They are kept beside the stream, so a name can be erased."""

import secrets
from collections.abc import Sequence

from msgspec import Struct

from events.schema.digests import digest

HOST = -1
"""Stands for the host where a token's seat would be."""


class Personal(Struct, frozen=True, gc=False):
    name: str
    salt: str

    @classmethod
    def salted(cls, name: str) -> "Personal":
        return cls(name, secrets.token_hex(16))

    @property
    def digest(self) -> str:
        return digest(f"{self.salt}:{self.name}")


class People(Struct, frozen=True, gc=False):
    names: dict[int, Personal] = {}
    tokens: dict[str, int] = {}
    """The seat that each token's digest acts for."""

    def __len__(self) -> int:
        return len(self.names) + len(self.tokens)

    def __or__(self, other: "People") -> "People":
        return People(self.names | other.names, self.tokens | other.tokens)

    def name(self, seat: int) -> str | None:
        personal = self.names.get(seat)
        return personal.name if personal else None

    def without_names(self, seats: Sequence[int]) -> "People":
        return People({s: name for s, name in self.names.items() if s not in seats}, self.tokens)

    def to_fields(self) -> list[str]:
        """Fields and values for a Redis hash."""
        fields = []
        for seat, personal in self.names.items():
            fields += [name_field(seat), f"{personal.salt}:{personal.name}"]
        for token_digest, seat in self.tokens.items():
            fields += [f"token:{seat}", token_digest]
        return fields

    @classmethod
    def from_fields(cls, fields: list[bytes]) -> "People":
        people = cls()
        for field, value in zip(fields[::2], fields[1::2], strict=True):
            kind, _, seat = field.partition(b":")
            text = value.decode(errors="replace")
            if kind == b"name":
                salt, _, name = text.partition(":")
                people.names[int(seat)] = Personal(name, salt)
            elif kind == b"token":
                people.tokens[text] = int(seat)
        return people


def name_field(seat: int) -> str:
    return f"name:{seat}"
