"""The public API, as the terminal's commands use it."""

import re
import secrets
import time
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import quote

import click
import httpx

from events.errors import Refused
from service.cli.terminal import BadInput

_PAUSES = (0.2, 0.5, 1)
_GAME_IN_LINK = re.compile(r"\b[0-9]{1,4}-[a-z2-7]{20}\b")


class Unreachable(Refused):
    def __init__(self, url: httpx.URL, cause: str) -> None:
        where = url.copy_with(userinfo=b"")
        super().__init__(
            "unreachable",
            f"No answer from {where} ({cause}). Is `war serve` running there? See --url.",
        )


class Client:
    """Raises Refused with the service's own code and detail."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.token = token.strip() if token else None
        if self.token and not re.fullmatch("[!-~]+", self.token):
            raise BadInput("A token has only ASCII letters, digits, - and _.")
        try:
            base = url.strip() if "://" in url else f"http://{url.strip()}"
            self.http = httpx.Client(base_url=base, timeout=httpx.Timeout(45, connect=5))
        except httpx.InvalidURL as error:
            raise BadInput(f"--url cannot be read: {error}") from None

    def get(self, path: str, **query: Any) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        return self._send("GET", path, params=given, headers=self.headers())

    def post(self, path: str, body: Any, token: str | None = None) -> Any:
        """The idempotency key makes it safe to send again when no answer comes."""
        headers = {**self.headers(token), "Idempotency-Key": secrets.token_hex(16)}
        return self._send("POST", path, json=body, headers=headers)

    def headers(self, token: str | None = None) -> dict[str, str]:
        token = token or self.token
        return {"Authorization": f"Bearer {token}"} if token else {}

    def _send(self, method: str, path: str, **options: Any) -> Any:
        pauses = iter(_PAUSES)
        while True:
            pause = next(pauses, None)
            try:
                response = self.http.request(method, path, **options)
            except httpx.TransportError as error:
                if pause is None:
                    raise Unreachable(
                        self.http.base_url, str(error) or type(error).__name__
                    ) from None
            else:
                if pause is None or response.status_code < 502:
                    return self.read(response)
            time.sleep(pause)

    def read(self, response: httpx.Response) -> Any:
        try:
            reply = response.json()
            if response.is_success:
                return reply
            raise Refused(reply["code"], reply["detail"])
        except (ValueError, LookupError, TypeError):
            raise Unreachable(
                self.http.base_url, f"a reply with status {response.status_code} that is not War's"
            ) from None


def client_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --url and --token, and passes a Client to the command as its first argument."""

    @click.option(
        "--url",
        envvar="WAR_URL",
        default="http://127.0.0.1:8000",
        show_default=True,
        show_envvar=True,
        help="The service.",
    )
    @click.option("--token", envvar="WAR_TOKEN", show_envvar=True, help="Sent as a bearer token.")
    @wraps(command)
    def with_client(url: str, token: str | None, **given: Any) -> None:
        command(Client(url, token), **given)

    return with_client


def game_path(text: str) -> str:
    """The route of a game that is given by its id, or by any link that holds the id."""
    found = _GAME_IN_LINK.search(text.lower())
    return (
        f"/v1/games/{found[0] if found else quote(text.strip(), safe='', errors='replace') or '-'}"
    )
