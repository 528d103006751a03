"""The image's health check: exits 0 if the service in this container is ready, and otherwise 1."""

import os
import sys
from http.client import HTTPConnection, HTTPException

from service.cli.typed import trim_variables
from service.settings import Settings


def trouble() -> str | None:
    """Asks /readyz, at the address that the variables give `war serve`, and through no proxy."""
    trim_variables()
    host, port = os.environ.get("WAR_HOST") or Settings().host, os.environ.get("WAR_PORT", "")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host.strip("[]"), host.strip("[]"))
    connection = HTTPConnection(host, int(port) if port.isdecimal() else Settings().port, 4)
    try:
        connection.request("GET", "/readyz")
        reply = connection.getresponse()
        return None if reply.status == 200 else f"{reply.status} {reply.read().decode().strip()}"
    except (OSError, HTTPException) as error:
        return f"No answer on port {connection.port}: {error}"


if __name__ == "__main__":
    sys.exit(trouble())
