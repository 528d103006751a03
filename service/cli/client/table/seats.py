"""What `war play` keeps of a seat, in a folder of its own: its secrets, and apart, its receipts."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import click
import msgspec
import platformdirs
from msgspec import Meta, Struct, json

from events.disk import replacing
from events.errors import Refused
from events.schema.digests import digest
from events.schema.options import ENTROPY, MAX_SEATS
from service import json_input
from service.audit.receipts import Receipt
from service.cli.client.http import Client
from service.cli.terminal import BadInput, Failure
from service.cli.typed import UserPath

FOLDER = platformdirs.user_data_path("war") / "games"
folder_option = click.option(
    "--folder",
    envvar="WAR_FOLDER",
    show_envvar=True,
    type=UserPath(file_okay=False, path_type=Path),
    default=FOLDER,
    show_default=True,
    help="Where seats, receipts and records are kept.",
)

_SECRETS = "seat.json"
_Entropy = Annotated[str, Meta(pattern=rf"\A{ENTROPY}\Z")]
_FitForAHeader = Annotated[str, Meta(pattern=r"\A[!-~]+\Z")]


class Secrets(Struct):
    owner: str
    """A guest's name, or one of a registered player's marks from `owners_of`."""
    entropy: _Entropy
    join_key: _FitForAHeader
    """Saved before the join is sent, so that a seat whose reply was lost can be had again."""
    seat: Annotated[int, Meta(ge=0, lt=MAX_SEATS)] | None = None
    token: _FitForAHeader | None = None
    format: int | None = None
    """The game's format, as asked for or shown before joining. The first release noted none."""
    resign_secret: _Entropy | None = None
    checked_in: bool = False
    """The entropy was given plainly, so there is no commitment to come back and reveal."""


class KeptSeat:
    """A seat's folder. It is locked for as long as the process lives, unless it is only read."""

    def __init__(self, folder: Path, game: str, held: Secrets, lock: bool = True) -> None:
        self.folder, self.game, self.secrets = folder, game, held
        self.receipts = folder / "receipts.ndjson"
        self.record = folder / "record.json"
        if not lock:
            return
        try:
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(
                "This seat is being played in another terminal. To take another, pass a new --name."
            ) from None
        content = self.receipts.read_bytes() if self.receipts.exists() else b""
        if content.startswith(b'{"game"') and not content.rstrip().endswith(b"}"):
            # A crash cut the last line short, and `war verify` would refuse the whole file.
            content = content[: content.rfind(b"\n") + 1]
            os.truncate(self.receipts, len(content))
        self._lines = set(content.splitlines())
        self._ends_a_line = content[-1:] in (b"", b"\n")

    @classmethod
    def find(
        cls, root: Path, game: str, owners: Sequence[str], lock: bool = True
    ) -> "KeptSeat | None":
        """Returns the seat of one of `owners`, or with none given, the game's only kept seat."""
        kept = {path.parent: _read(path) for path in sorted(root.glob(f"{game}*/{_SECRETS}"))}
        own = [folder for folder, held in kept.items() if not owners or held.owner in owners]
        if len(own) > 1:
            raise BadInput("Several seats of this game are kept here. Pass your --name or --token.")
        return cls(own[0], game, kept[own[0]], lock) if own else None

    @classmethod
    def new(cls, root: Path, game: str, owner: str, format: int, checked_in: bool) -> "KeptSeat":
        names = (game if number == 1 else f"{game}.{number}" for number in count(1))
        folder = next(root / name for name in names if not (root / name).exists())
        folder.mkdir(mode=0o700, parents=True)
        held = Secrets(owner, secrets.token_hex(16), secrets.token_hex(16), format=format)
        held.resign_secret = secrets.token_hex(16) if format > 1 else None
        held.checked_in = checked_in
        seat = cls(folder, game, held)
        seat.save()
        return seat

    def save(self) -> None:
        with replacing(self.folder / _SECRETS) as file:
            file.write(json.encode(self.secrets) + b"\n")

    def discard(self) -> None:
        shutil.rmtree(self.folder)

    def keep(self, receipt: Receipt) -> None:
        """Saves the receipt, which is on the disk when this returns."""
        line = json.encode(receipt)
        if line in self._lines:
            return
        with self.receipts.open("ab") as file:
            file.write(b"%b%b\n" % (b"" if self._ends_a_line else b"\n", line))
            file.flush()
            os.fsync(file.fileno())
        self._lines.add(line)
        self._ends_a_line = True


def owners_of(client: Client, name: str | None) -> list[str]:
    """Returns what the caller's seats may be marked with. A new seat gets the first.

    A player's id outlasts their token, but an older service does not tell it.
    """
    if not client.token:
        return [name] if name else []
    try:
        player = client.get("/v1/me")["player"]
    except Refused as refusal:
        if refusal.code != "route_not_found":
            raise
        player = None
    return [*([f"player {player['id']}"] if player else []), digest(client.token)]


def _read(path: Path) -> Secrets:
    try:
        document = json_input.parse_json(json_input.text_of(path.read_bytes()))
        return msgspec.convert(document, Secrets)
    except (json_input.NotJson, msgspec.ValidationError) as error:
        raise BadInput(f"{path} cannot be read as a seat: {error}.") from None
