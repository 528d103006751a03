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


def load_for_calling_out() -> None:
    """Does now what a first call would, which holds up a worker for a tenth of a second."""
    httpx.HTTPTransport(authorities()).close()
