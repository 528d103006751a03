"""The public API, as the terminal's commands use it."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import chain, repeat
from ssl import PROTOCOL_TLS_CLIENT, SSLContext
from typing import Any, TypeVar
from urllib.parse import quote

import click
import httpx
from click.core import ParameterSource
from msgspec import json

from events.errors import Refused
from events.schema.ids import typed_game_id
from service.cli.client.addresses import origin_of_link, service_url
from service.cli.terminal import BadInput
from service.trust import authorities

LOST = "The connection to the service is lost. Trying again."

_T = TypeVar("_T")
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")
_PAUSES = (0.2, 0.5, 1)
_LARGEST_PAGE = 1000


class Unreachable(Refused):
    def __init__(self, url: httpx.URL, cause: str) -> None:
        where = _without_password(url)
        super().__init__(
            "unreachable",
            f"No answer from {where} ({cause}). Is `war serve` running there? See --url.",
        )


class Client:
    """Calls the API, and raises a refusal as Refused, with the service's own code and detail."""

    def __init__(self, url: str, token: str | None = None) -> None:
        # Imported late, as httpx does, so that a command which works offline does not wait for it.
        import httpcore

        # httpx has no setting for this. Reading 64 KiB at a time slows an export by a twentieth.
        httpcore.HTTP11Connection.READ_NUM_BYTES = 1 << 20
        self.token = token_in(token)
        try:
            base = service_url(url)
            timeout = httpx.Timeout(45, connect=5)
            # Loading the certificates is slow. No redirect is followed, so plain HTTP needs none.
            trusted = authorities() if base.scheme == "https" else SSLContext(PROTOCOL_TLS_CLIENT)
            self.http = httpx.Client(base_url=base, timeout=timeout, verify=trusted)
        except httpx.InvalidURL as error:
            raise BadInput(f"--url cannot be read: {error}") from None
        if self.http.base_url.host in _THIS_MACHINE:
            # With no network between, compression would only take time.
            self.http.headers["Accept-Encoding"] = "identity"
        self._tell: Callable[[str | None], None] | None = None
        self._has_answered = False

    @property
    def url(self) -> str:
        return _without_password(self.http.base_url)

    def ride_out_outages(self, tell: Callable[[str | None], None]) -> None:
        """Retries for ever once the service has answered. Until then, the address may be wrong.

        `tell` is called with the reason why a request waits, and with None once it gets through.
        """
        self._tell = tell

    def get(self, path: str, **query: Any) -> Any:
        return self.read(self._get(path, query))

    def get_as(self, shape: type[_T], path: str, **query: Any) -> _T:
        """Like `get`, but decodes straight into `shape`, which is quicker for a large reply."""
        reply: _T = self.read(self._get(path, query), shape)
        return reply

    def get_bytes(self, path: str, **query: Any) -> bytes:
        """Like `get`, for a reply that is not JSON."""
        response = self._get(path, query)
        if not response.is_success:
            self.read(response)
        return response.content

    def every(self, path: str, field: str, **query: Any) -> Iterator[Any]:
        """Yields the items of a list that comes in pages, each of which has them in `field`."""
        page = {"next": ""}
        while page["next"] is not None:
            page = self.get(path, cursor=page["next"], limit=_LARGEST_PAGE, **query)
            yield from page[field]

    def post(self, path: str, body: Any, token: str | None = None, key: str | None = None) -> Any:
        """Posts with an idempotency key, so that it is safe to send again when no answer comes."""
        headers = {**self._headers(token), "Idempotency-Key": key or secrets.token_hex(16)}
        if isinstance(body, dict):
            # An older service refuses a field that it does not know, even a null one.
            body = {name: value for name, value in body.items() if value is not None}
        return self.read(self._send("POST", path, json=body, headers=headers))

    def _headers(self, token: str | None = None) -> dict[str, str]:
        token = token or self.token
        return {"Authorization": f"Bearer {token}"} if token else {}

    def _get(self, path: str, query: dict[str, Any]) -> httpx.Response:
        given = {name: value for name, value in query.items() if value is not None}
        return self._send("GET", path, params=given, headers=self._headers())

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        tell = self._tell if self._has_answered else None
        pauses: Iterator[float] = chain(_PAUSES, repeat(_PAUSES[-1]) if tell else ())
        told = None
        while True:
            pause, trouble = next(pauses, None), LOST
            try:
                response = self.http.request(method, path, **options)
            except httpx.TransportError as error:
                if pause is None:
                    raise Unreachable(
                        self.http.base_url, str(error) or type(error).__name__
                    ) from None
            else:
                # httpx's own stream points back at the response, and so would keep its body.
                response.stream = httpx.ByteStream(response.content)
                too_fast = tell is not None and response.status_code == 429
                if pause is None or (response.status_code < 502 and not too_fast):
                    self._has_answered = True
                    if tell and told:
                        tell(None)
                    return response
                trouble = f"The service is busy or away ({response.status_code}). Trying again."
            if tell and told != trouble:
                tell(told := trouble)
            time.sleep(pause)

    def read(self, response: httpx.Response, shape: type | None = None) -> Any:
        """Returns the reply's JSON. Raises Refused unless the reply is a success."""
        try:
            if response.is_success:
                return json.decode(response.content, type=shape) if shape else response.json()
            reply = response.json()
            hint = " A command takes its token from --token or WAR_TOKEN."
            raise Refused(
                reply["code"], reply["detail"] + hint * (response.status_code in (401, 403))
            )
        except (ValueError, LookupError, TypeError):
            raise Unreachable(
                self.http.base_url, f"a reply with status {response.status_code} that is not War's"
            ) from None


def client_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --url and --token, and passes a Client to the command as its first argument.

    With no --url, a `game` or a `tournament` that is given as a link says where the service is.
    """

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
        link = origin_of_link(given.get("game") or given.get("tournament") or "")
        context = click.get_current_context()
        source = context.get_parameter_source("url")
        if link and link != url and source is ParameterSource.DEFAULT:
            if token:
                raise BadInput(
                    f"The link leads to {link}. To send your token there, pass it as --url too."
                )
            url = link
        client = Client(url, token)
        context.call_on_close(client.http.close)
        command(client, **given)

    return with_client


def token_in(text: str | None) -> str | None:
    token = re.sub(r"(?i)^bearer\s+", "", text.strip()) if text else None
    if token and not re.fullmatch("[!-~]+", token):
        raise BadInput("A token has only ASCII letters, digits, - and _.")
    return token


def game_path(text: str) -> str:
    """The route of a game that is given by its id, or by any link that holds the id."""
    return f"/v1/games/{typed_game_id(text) or quote(text, safe='', errors='replace') or '-'}"


def _without_password(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"")).rstrip("/")
