"""A careful player: commits, takes nothing on trust, keeps every receipt, and reveals last."""

import msgspec
from msgspec.structs import replace

from events.disk import replacing
from events.errors import Refused
from events.schema import chain
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game import replay
from projections.game.replay import Snapshot
from projections.game.state import GameState
from projections.game.views import View
from service.audit.audit import audit_record
from service.audit.receipts import Receipt
from service.audit.record import parse_events
from service.cli.client.files import read_receipts, read_record
from service.cli.client.http import Client
from service.cli.client.table.match import Match
from service.cli.client.table.playback import check_cards
from service.cli.client.table.seats import KeptSeat
from service.cli.client.table.stream import SignedEvents
from service.cli.terminal import Failure
from service.games.rules.shuffle import player_commitment, resign_commitment

_NOT_YOURS = (
    "Your seat does not hold the commitments that you sent, so the operator could have chosen the "
    "shuffles or resigned for you."
)
_OVERTAKEN = (
    "already_revealed",
    "already_dealt",
    "already_flipped",
    "not_in_war",
    "seat_out",
    "game_ended",
)
"""Refusals that mean only that the game has moved on, and that its events are on their way."""


class SeatedPlayer:
    def __init__(self, client: Client, kept: KeptSeat, match: Match | None = None) -> None:
        self.client, self.kept, self.match = client, kept, match
        self.people = People()
        self.game: Snapshot | None = None
        self._path = f"/v1/games/{kept.game}"
        entropy, is_plain = kept.secrets.entropy, kept.secrets.checked_in
        self._plain_entropy = entropy if is_plain else None
        self._commitment = None if is_plain else player_commitment(kept.game, entropy)
        secret = kept.secrets.resign_secret
        self._resign_commitment = resign_commitment(kept.game, secret) if secret else None
        self.is_new = kept.secrets.seat is None
        """Whether the seat is taken only now."""
        self.seat = self._join() if kept.secrets.seat is None else kept.secrets.seat
        self._awaited: int = client.get(self._path)["game"]["version"]
        """The newest version that the game is known to have reached."""

    @property
    def is_current(self) -> bool:
        """Whether all that is known to have happened has been seen."""
        return self.game is not None and self.game.version >= self._awaited

    @property
    def has_ended(self) -> bool:
        return self.game is not None and self.game.state.result is not None

    @property
    def may_flip(self) -> bool:
        return self.game is not None and self.is_current and self.seat in self.game.state.to_flip

    def witness(self, batch: SignedEvents) -> list[RecordedEvent]:
        """Checks new events against the chain and their receipt, saves it, and takes them in."""
        receipt, version = batch.receipt, self.game.version if self.game else 0
        try:
            events, people = parse_events(
                batch.events, self.game.state.setup.format if self.game else None
            )
            for event in events:
                check_cards(event)
        except ValueError:
            raise Failure(f"The service's events after version {version} cannot be read.") from None
        events = [replace(event, hidden=None) for event in events]
        hash = self.game.hash if self.game else ""
        for event in events:
            sealed, _ = chain.seal(
                self.kept.game, version, hash, event.time, [(event.stored, None)]
            )
            if sealed != [event]:
                raise Failure(
                    f"The service's version {version + 1} does not follow from the one before. "
                    f"Your receipts are in {self.kept.receipts}."
                )
            version, hash = event.version, event.hash
        signed = (receipt.game, receipt.version, receipt.hash)
        if signed != (self.kept.game, version, hash) or not receipt.is_genuine():
            raise Failure(f"The service gave no valid receipt for version {version}.")
        self.kept.keep(receipt)
        self.people.names.update(people.names)
        self.game = replay.fold(events, self.game)
        return events

    def get_ready(self) -> None:
        """Reveals once every seat is taken, and deals once everyone has revealed.

        Raises Failure if the game's match has been decided while a reveal is still awaited.
        """
        if self.game is None or not self.is_current or self.game.state.status != "ready":
            return
        state = self.game.state
        if not self._holds_own_commitments(state):
            raise Failure("Your seat does not hold your commitment, so none is revealed.")
        if self.seat in state.to_reveal():
            self.act("reveal", entropy=self.kept.secrets.entropy)
            return
        match = self.match and self.match.now(self.client)
        if match and match.is_open:
            return  # The service deals a match's game.
        if not state.to_reveal():
            self.act("deal")
        elif match:
            raise Failure(f"{match.standing()} To go on: war play {match.tournament['id']}")

    def resign(self) -> None:
        self.act("resign", secret=self.kept.secrets.resign_secret)

    def act(self, type: str, **fields: str | None) -> None:
        body = {"type": type, **fields}
        try:
            reply = self.client.post(f"{self._path}/actions", body, self.kept.secrets.token)
        except Refused as refusal:
            if refusal.code not in _OVERTAKEN:
                raise
            self._awaited = self.client.get(self._path)["game"]["version"]
        else:
            self.kept.keep(msgspec.convert(reply["receipt"], Receipt))
            self._awaited = reply["game"]["version"]

    def verify(self) -> View:
        """Downloads the record, and verifies it from the saved files as `war verify` would."""
        with replacing(self.kept.record) as file:
            file.write(msgspec.json.encode(self.client.get(f"{self._path}/record")) + b"\n")
        record, receipts = read_record(self.kept.record), read_receipts(self.kept.receipts)
        if record.receipt.game != self.kept.game:
            raise Failure(f"The service sent another game's record, now in {self.kept.record}.")
        report = audit_record(record, receipts, None)
        if report["verdict"] != "failed":
            state = replay.fold(parse_events(record.events)[0]).state
            if not self._holds_own_commitments(state):
                report["verdict"], report["summary"] = "failed", _NOT_YOURS
        return report

    def _holds_own_commitments(self, state: GameState) -> bool:
        """Whether the game is of the format joined, and the seat has the commitments sent."""
        joined = state.seats[self.seat].joined
        return (
            joined is not None
            and joined.commitment == self._commitment
            and self._plain_entropy in (None, joined.entropy)
            and joined.resign_commitment == self._resign_commitment
            and self.kept.secrets.format in (None, state.setup.format)
        )

    def _join(self) -> int:
        secrets = self.kept.secrets
        name = None if self.client.token else secrets.owner
        body = {
            "type": "join",
            "name": name,
            "entropy": self._plain_entropy,
            "commitment": self._commitment,
            "resign_commitment": self._resign_commitment,
        }
        reply = self.client.post(f"{self._path}/actions", body, key=secrets.join_key)
        seat: int = reply["seat"]
        secrets.seat, secrets.token = seat, reply["token"]
        self.kept.save()
        self.kept.keep(msgspec.convert(reply["receipt"], Receipt))
        return seat
