"""Canonical JSON and SHA-256, from which every commitment and hash is made."""

from hashlib import sha256

from msgspec import json

canonical = json.Encoder(order="sorted").encode
"""RFC 8785, for values that have ASCII keys and no floats."""


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
