"""Getting a seat: in a new game, in someone else's, or the one that was left."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from events.errors import Refused
from projections.game.views import View
from service.api.http.codes import STATUS
from service.audit.headline import PRESET
from service.cli import terminal
from service.cli.client.http import Client
from service.cli.client.table.match import Match
from service.cli.client.table.player import SeatedPlayer
from service.cli.client.table.seats import KeptSeat, owners_of
from service.cli.terminal import BadInput, Failure

GUEST = "Guest"
FORMAT = 2
"""The format of the games that `war play` creates."""

_CLOSED = "This service is closed to the public."
_HOW_TO_JOIN = "Join a game with your player's token: war play LINK --url URL --token TOKEN"


def host(client: Client, root: Path, name: str | None, order: View) -> SeatedPlayer:
    """Creates a game and then joins it, since a seat that is named at creation cannot commit."""
    try:
        created = client.post("/v1/games", {**order, "format": FORMAT})
    except Refused as refusal:
        if refusal.code == "invalid_input":
            raise BadInput(refusal.detail) from None
        if _is_closed(client, refusal):
            raise Failure(
                f"{_CLOSED} Only its own site or app starts games. {_HOW_TO_JOIN}"
            ) from None
        raise
    game = created["game"]["id"]
    try:
        return join(client, root, name, game, FORMAT)
    except (Refused, OSError):
        with suppress(Refused):
            client.post(f"/v1/games/{game}/actions", {"type": "cancel"}, created["tokens"]["host"])
        raise


def join(
    client: Client,
    root: Path,
    name: str | None,
    game: str,
    format: int | None = None,
    checks_in: Callable[[Match | None, View], bool] = lambda match, game: False,
) -> SeatedPlayer:
    """`checks_in` is asked before a new seat is taken, whether to join with plain entropy."""
    owners = owners_of(client, name)
    if kept := KeptSeat.find(root, game, owners):
        return _back_in(client, kept)
    match, checked_in = None, False
    if format is None:
        shown = client.get(f"/v1/games/{game}")["game"]
        format, match = int(shown.get("format", 1)), Match.of(client, shown)
        if shown.get("preset"):
            terminal.note(PRESET)
        checked_in = checks_in(match, shown)
    kept = KeptSeat.new(root, game, owners[0] if owners else GUEST, format, checked_in)
    try:
        return SeatedPlayer(client, kept, match)
    except Refused as refusal:
        # With no answer, the join may have worked, and then the entropy is needed.
        if kept.secrets.token is None and STATUS.get(refusal.code, 500) < 500:
            kept.discard()
        if _is_closed(client, refusal):
            raise Failure(f"{_CLOSED} Only registered players join. {_HOW_TO_JOIN}") from None
        raise


def resume(client: Client, root: Path, name: str | None, game: str) -> SeatedPlayer:
    kept = KeptSeat.find(root, game, owners_of(client, name))
    if kept is None:
        raise BadInput(f"No seat of yours in this game is kept in {root}.")
    return _back_in(client, kept)


def _back_in(client: Client, kept: KeptSeat) -> SeatedPlayer:
    return SeatedPlayer(
        client, kept, Match.of(client, client.get(f"/v1/games/{kept.game}")["game"])
    )


def _is_closed(client: Client, refusal: Refused) -> bool:
    """Whether the refusal is that of a closed service. An older service has no such route."""
    if STATUS.get(refusal.code) == (403 if client.token else 401):
        with suppress(Refused):
            return bool(client.get("/v1/service")["closed"])
    return False
