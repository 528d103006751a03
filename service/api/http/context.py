"""One HTTP request as a route sees it: who calls, and what they sent."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from functools import partial
from typing import Any

from flask import Request as FlaskRequest
from gevent import Timeout, monkey
from marshmallow import Schema, ValidationError, fields
from werkzeug.wsgi import get_content_length

from events.errors import NoSuchGame, Refused, Unavailable
from events.games.history import History
from events.schema.journal_events import HiddenCardsViewed, JournalEvent
from service import json_input
from service.accounts import tokens
from service.accounts.tokens import ANYONE, Caller
from service.api.http.fields import Repeated
from service.api.http.request_log import ROUTE
from service.handling import repeats
from service.handling.idempotency import UNKEYED, Request
from service.limits.admission import SMALL_BODY
from service.limits.rate_limit import BYTES_PER_COST, MESSAGE_COST, RateLimiter
from service.tournaments.decider import NoSuchTournament
from service.wiring import Services

MAX_BODY = 64 * 1024
BODY_SECONDS = 30
MIN_ANONYMOUS_KEY = 16

_IDEMPOTENCY_KEY = re.compile(r"[ -~]{1,255}")
_PROXIES_SCHEMES = ("basic", "digest", "negotiate", "ntlm")
"""A proxy that asks for a login passes its own Authorization header on."""


class UnknownToken(Refused):
    def __init__(self) -> None:
        super().__init__(
            "unknown_token", "This token is not known. Check that it is whole, and not revoked."
        )


class RequestContext:
    def __init__(
        self,
        services: Services,
        request: FlaskRequest,
        max_body: int,
        body: Schema,
        body_required: bool,
    ) -> None:
        self.http = request
        self._services = services
        self._body, self._body_required = body, body_required
        self._token = _bearer(request.environ.get("HTTP_AUTHORIZATION"))
        # Read before the token is checked, or a slow body could outlast the token's revocation.
        self.content = b"" if request.method in ("GET", "HEAD") else self._read_body(max_body)
        caller = self._identify()
        self.caller, self.token_is_unknown = caller or ANYONE, caller is None
        self.limiter = self.new_limiter()

    @property
    def has_players_token(self) -> bool:
        """Whether the token has the form of a registered player's, even if it is not known."""
        return self._token.startswith(tokens.make("player", b""))

    def confirm_token(self) -> None:
        """Raises UnknownToken if the token was stopped during the request."""
        if self._services.accounts.is_stopped(self.caller):
            raise UnknownToken

    def require(self, *roles: str, what: str = "This route") -> None:
        wanted = f"{what} takes {_a_token_of(roles)}."
        if self.caller.role == "anyone":
            raise Refused(
                "token_required", f"{wanted} `war token create --role {roles[0]}` makes one."
            )
        if self.caller.role not in roles:
            raise Refused("forbidden", wanted)

    def require_if_closed(self, *roles: str, what: str) -> None:
        if self._services.settings.closed and self.caller.role not in roles:
            code = "token_required" if self.caller.role == "anyone" else "forbidden"
            raise Refused(code, f"This service is closed, so {what} takes {_a_token_of(roles)}.")

    def sees_secrets(self, history: History) -> bool:
        """Whether hidden values may be shown. An admin's look at a running game is journalled."""
        if history.ended or self.caller.role != "admin":
            return history.ended
        viewed = HiddenCardsViewed(history.game, history.version, self.http.environ[ROUTE])
        self._services.recorder.record(viewed, self.caller.actor)
        return True

    def record_if_room(self, event: JournalEvent) -> None:
        """Journals a deletion if Redis has room. Deleting must work when Redis is full."""
        try:
            self._services.recorder.record(event, self.caller.actor)
        except Unavailable as failure:
            self._services.incidents.report(failure)

    def while_allowed(self, stream: Generator[bytes, None, None]) -> Iterator[bytes]:
        """Passes an event stream on until the caller's token is stopped.

        A stream with nothing to send yields empty parts, so that the token is still checked.
        """
        with closing(stream), suppress(Unavailable, UnknownToken):
            for part in stream:
                self.new_limiter().admit(MESSAGE_COST if part else 0)
                self.confirm_token()
                if part:
                    yield part

    def new_limiter(self) -> RateLimiter:
        return self._services.limits.limiter(self.http.remote_addr or "", self.caller)

    def open(self, game: str) -> History:
        """A game's history, whose events are charged to the caller as they are read."""
        return self._services.games.read(game, self.limiter.on_read)

    def admit(self) -> ExitStack:
        """Takes a place among those who hold a connection open. Closing the result frees it."""
        return self._services.admission.admit(None if self.caller.is_staff else self._address())

    def hold_body(self, size: int) -> ExitStack:
        """Counts a body against the address's share of memory, until the result is closed."""
        return self._services.admission.bodies.take(self._address(), size)

    def _address(self) -> str:
        return self._services.limits.payer_at(self.http.remote_addr or "")

    def query(self, schema: Schema) -> dict[str, Any]:
        """Loads the query string. An empty value counts as left out, and a list may use commas."""
        given: dict[str, Any] = {}
        known = {field.data_key or key: field for key, field in schema.fields.items()}
        for name, values in self.http.args.lists():
            if isinstance(known.get(name), Repeated):
                given[name] = [value for value in values if value]
            elif isinstance(known.get(name), fields.List):
                given[name] = [item for value in values for item in value.split(",") if item]
            elif len(values) > 1:
                raise ValidationError({name: ["Give this parameter once."]})
            elif values[0] or name not in known:
                given[name] = values[0]
        loaded: dict[str, Any] = schema.load(given)
        return loaded

    def _read_body(self, max_body: int) -> bytes:
        """Returns the whole body. gunicorn hands over one that was cut off with no error."""
        announced = get_content_length(self.http.environ) or 0
        if announced > max_body:
            raise _too_large(max_body)
        size = max_body if "HTTP_TRANSFER_ENCODING" in self.http.environ else announced
        # Only under gevent can a read be interrupted.
        seconds = BODY_SECONDS if monkey.is_module_patched("socket") else None
        with self.hold_body(size) if size > SMALL_BODY else nullcontext():
            content: bytes | None = None
            with suppress(OSError, ValueError), Timeout(seconds, TimeoutError):
                content = self.http.environ["wsgi.input"].read(max_body + 1)
        if content is None or len(content) < announced:
            again = f"Send it again, within {BODY_SECONDS} seconds."
            raise Refused("bad_request", f"The body did not arrive whole. {again}")
        if len(content) > max_body:
            raise _too_large(max_body)
        return content

    def json(self) -> Any:
        """Parses the body as JSON whatever its content type, since `curl -d` calls it a form."""
        self.limiter.on_read(len(self.content) // BYTES_PER_COST)
        try:
            value = json_input.parse_json(
                json_input.text_of(self.content, self.http.mimetype_params.get("charset"))
            )
            json_input.check_depth(value)
        except json_input.NotJson as error:
            raise Refused("invalid_json", f"The body cannot be read as JSON: {error}.") from None
        return value

    def body(self) -> Any:
        """Loads the body with the schema that the route declares."""
        return self._body.load(self.json() if self._body_required or self.content.strip() else {})

    def request(self, path: str, body: object) -> Request:
        """Identifies the request by its `Idempotency-Key`, so that a repeat can be recognised."""
        key = self.http.environ.get("HTTP_IDEMPOTENCY_KEY")
        if key is None:
            return UNKEYED
        key = key.strip()
        if len(key) > 1 and key[0] == key[-1] == '"':
            key = re.sub(r"\\(.)", r"\1", key[1:-1])
        if not _IDEMPOTENCY_KEY.fullmatch(key):
            raise ValidationError({"Idempotency-Key": ["Use 1 to 255 printable ASCII characters."]})
        if not self._token and len(key) < MIN_ANONYMOUS_KEY:
            why = "With no token, this key guards the tokens in the reply."
            advice = f"Use {MIN_ANONYMOUS_KEY} random characters or more."
            raise ValidationError({"Idempotency-Key": [f"{why} {advice}"]})
        return Request.keyed(key, self._token, path, body)

    def count_once(self, counts: Iterator[int]) -> int:
        """Runs and adds up the work in `counts`. A repeat runs none, and gets the first total."""
        request = self.request(self.http.path.rstrip("/"), None)
        return repeats.count_once(self._services.redis, request, partial(sum, counts))

    def _identify(self) -> Caller | None:
        if not self._token:
            return ANYONE
        digest, caller = tokens.digest_of(self._token), None
        if game := tokens.game_of(self._token):
            try:
                if self._services.cache.knows_token(game, digest):
                    caller = Caller("game", digest)
            except NoSuchGame:
                pass
        elif tournament := tokens.tournament_of(self._token):
            with suppress(NoSuchTournament):
                if self._services.tournaments.secrets_of(tournament).token_digest == digest:
                    caller = Caller("organiser", digest)
        else:
            caller = self._services.accounts.identify(digest)
        if caller and caller.is_staff:
            self._services.staff.note_use(caller.actor.id)
        return caller


def _a_token_of(roles: Sequence[str]) -> str:
    return f"{'an' if roles[0][0] == 'a' else 'a'} {' or '.join(roles)} token"


def _too_large(max_body: int) -> Refused:
    return Refused("body_too_large", f"A body is at most {max_body} bytes.")


def _bearer(header: str | None) -> str:
    if not header:
        return ""
    scheme, _, token = header.strip().partition(" ")
    if scheme.lower() in _PROXIES_SCHEMES:
        return ""
    if scheme.lower() != "bearer" or not token.strip():
        raise Refused("unknown_token", "Send the token as `Authorization: Bearer <token>`.")
    return token.strip()
