"""Whose certificates are trusted when this program calls an https address."""

import ssl
from functools import cache

import httpx


@cache
def authorities() -> ssl.SSLContext:
    """The public ones that httpx brings, and the system's store, where a company puts its own."""
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context
