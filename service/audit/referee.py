"""Plays a history again under the real rules, and compares what they write with what is there."""

import re
from collections import deque

import msgspec
from msgspec.structs import asdict

from events.errors import Refused
from events.schema import event_types
from events.schema.cards import DECK, check_hands
from events.schema.event_types import Event, Hidden
from events.schema.formats import downcast, upcast
from events.schema.options import ENTROPY, check_tags
from projections.game.evolve import initial_state
from projections.game.state import GameState
from projections.game.views import View
from service.audit.findings import HEX_64, Check, Findings, exactly, quote
from service.audit.record import format_of, parse_event_data
from service.games.rules import clock, lobby, round
from service.games.rules.commands import Join
from service.games.rules.dealer import Dealer


class _Foul(Exception):
    """An event that the rules would not have written. `expected` says what they would."""

    def __init__(self, expected: str, check: Check = "rules") -> None:
        self.expected = expected
        self.check = check


class Referee:
    """Follows a game's events through the rules, and notes the first that they would not write.

    Without the seed it uses only the public events, so its findings can leak no card.
    """

    def __init__(self, game: str, seed: str | None, findings: Findings) -> None:
        self._game, self.seed, self._findings = game, seed, findings
        self._due: deque[tuple[Event, Hidden]] = deque()
        self._format = 1
        self._action_time = 0
        self._flip_foul: _Foul | None = None
        self.state: GameState | None = None
        self.stopped_at: int | None = None
        self.before_resigning: GameState | None = None
        """The state just before the first resignation after the deal."""
        self.resignations: list[event_types.PlayerEliminated] = []

    def follow(self, version: int, event: View, time: int, following: View) -> None:
        if self.stopped_at:
            return
        try:
            if not self._due:
                self._due.extend(self._action(event, time, following))
                self._action_time = time
            self._compare(version, event, time, *self._due.popleft())
        except _Foul as foul:
            found = f"{quote(event.get('type'))} {quote(event.get('data'))}"
            self._findings.add(foul.check, version, foul.expected, found)
            self.stopped_at = version

    def finish(self, last_version: int) -> None:
        if self._due and not self.stopped_at:
            self._findings.add("rules", last_version + 1, self._due[0][0].type, "no more events")

    def _compare(self, version: int, event: View, time: int, data: Event, hidden: Hidden) -> None:
        if self._flip_foul and isinstance(data, event_types.CardFlipped):
            raise self._flip_foul
        fields = asdict(downcast(data, self._format))
        if event.get("type") != data.type or exactly(event.get("data")) != exactly(fields):
            if isinstance(data, event_types.GameEnded) and self.seed is None:
                raise _Foul(data.type)
            raise _Foul(f"{quote(data.type)} {quote(msgspec.to_builtins(fields))}")
        if time != self._action_time:
            self._findings.add(
                "times", version, "the time of the action that wrote it", quote(event.get("time"))
            )
        if self.seed and (hidden or "hidden" in event):
            found = event.get("hidden", "none")
            if hidden is None or exactly(found) != exactly(hidden):
                wanted = f"the hidden value {quote(hidden)}" if hidden else "no hidden value"
                self._findings.add("hidden", version, wanted, quote(found))
                if isinstance(data, event_types.CardsDealt | event_types.PileReshuffled):
                    self._findings.add(
                        "shuffles", version, f"the order {quote(hidden)}", quote(found)
                    )

    def _action(self, event: View, time: int, following: View) -> list[tuple[Event, Hidden]]:
        """Works out which action starts with this event, and returns what the rules write."""
        if self.state is None:
            self._format = format_of(event)
        if (data := _parse(event, self._format)) is None:
            raise _Foul("an event of a known type, with its fields")
        if self.state is None:
            return self._create(data, time)
        if self.state.result:
            raise _Foul("nothing after the end of the game")
        dealer = Dealer(self.state, time)
        try:
            self._act(dealer, data, following)
        except Refused as refusal:
            if refusal.code == "wrong_reveal":
                raise _Foul("the entropy that this seat committed to", "entropy") from None
            if refusal.code == "wrong_secret":
                raise _Foul("the secret that this seat committed to for resigning") from None
            raise _Foul(f"an action that the rules allow here ({refusal.code})") from None
        if not dealer.events:
            raise _Foul("the clock to wait until the time had run out")
        return dealer.events

    def _create(self, data: Event, time: int) -> list[tuple[Event, Hidden]]:
        if not isinstance(data, event_types.GameCreated) or data.format != self._format:
            raise _Foul("game_created, in a format that is known here")
        try:
            if data.hands is not None:
                check_hands(data.hands, data.seat_count)
        except ValueError:
            raise _Foul("one preset hand for each seat, with no card twice") from None
        _check_tags_and_reservations(data)
        hidden = {"seed": self.seed} if self.seed else None
        self.state = initial_state(self._game, data, hidden, time)
        return [(data, hidden)]

    def _act(self, dealer: Dealer, data: Event, following: View) -> None:
        state = dealer.state
        if getattr(data, "seat", 0) not in range(len(state.seats)):
            raise _Foul(f"a seat from 0 to {len(state.seats) - 1}")
        match data:
            case event_types.CardFlipped():
                self._flip(dealer, data.seat, data)
            case event_types.PileReshuffled():
                self._flip(dealer, data.seat, _parse(following, self._format))
            case event_types.PlayerJoined():
                _check_join(data)
                join = msgspec.convert(data, Join, from_attributes=True)
                lobby.join(dealer, join, data.seat if dealer.now == state.created_at else None)
            case event_types.EntropyRevealed():
                _check_entropy(data.entropy)
                lobby.reveal(dealer, data.seat, data.entropy)
            case event_types.CardsDealt():
                lobby.deal(dealer)
            case event_types.PlayerEliminated(reason="resigned"):
                if state.seats[data.seat].joined is None or state.seats[data.seat].is_bot:
                    raise _Foul("a resignation by a person who has a seat")
                if data.secret is not None and not re.fullmatch(ENTROPY, data.secret):
                    raise _Foul("a secret of 16 to 128 letters, digits, - or _")
                if state.round and not self.resignations:
                    self.before_resigning = state.copy()
                round.resign(dealer, data.seat, data.secret)
                self.resignations.append(data)
            case (
                event_types.PlayerEliminated(reason="timed_out")
                | event_types.GameEnded(reason="expired")
            ):
                clock.tick(dealer)
            case event_types.GameEnded(reason="cancelled"):
                lobby.cancel(dealer)
            case _:
                raise _Foul(
                    "a player's or the clock's action, since the rules had no more to write"
                )

    def _flip(self, dealer: Dealer, seat: int, claim: Event | None) -> None:
        """Replays a flip. A fault is reported at the flip, even if a reshuffle comes first."""
        state = dealer.state
        self._flip_foul = None
        if not isinstance(claim, event_types.CardFlipped):
            self._flip_foul = _Foul(f"a flip by seat {seat + 1}")
        elif (claim.by == "bot") != state.seats[seat].is_bot:
            self._flip_foul = _Foul("`by` to be `bot` for a bot's seat, and for no other")
        elif claim.by == "clock" and dealer.now < clock.people_due(state):
            self._flip_foul = _Foul("the clock to wait until the time had run out")
        elif self.seed is None and not _could_hold(state, seat, claim.card):
            self._flip_foul = _Foul("a card that this seat could be holding")
        else:
            return round.flip(dealer, seat, claim.by, claim.card)
        return round.flip(dealer, seat, "player", DECK[0])


def _parse(event: View, format: int) -> Event | None:
    try:
        return upcast(parse_event_data(event, format))
    except ValueError:
        return None


def _check_tags_and_reservations(data: event_types.GameCreated) -> None:
    try:
        check_tags(data.tags)
    except ValueError:
        raise _Foul("tags within their limits") from None
    players = [player for player in data.reserved if player is not None]
    if len(data.reserved) != data.seat_count or len(set(players)) < len(players) or "" in players:
        raise _Foul("a player's id or null for each seat as `reserved`, with no player twice")


def _check_join(data: event_types.PlayerJoined) -> None:
    if not HEX_64.fullmatch(data.name_digest):
        raise _Foul("a SHA-256 as `name_digest`", "names")
    if data.commitment is not None and not HEX_64.fullmatch(data.commitment):
        raise _Foul("a SHA-256 as `commitment`", "entropy")
    if data.resign_commitment is not None and not HEX_64.fullmatch(data.resign_commitment):
        raise _Foul("a SHA-256 as `resign_commitment`")
    if (data.kind == "player") != (data.player is not None):
        raise _Foul("a `player` id for a registered player, and for nobody else")
    if data.entropy is not None:
        _check_entropy(data.entropy)
        if data.commitment is not None:
            raise _Foul("entropy or a commitment, and not both", "entropy")


def _check_entropy(entropy: str) -> None:
    if not re.fullmatch(ENTROPY, entropy):
        raise _Foul("entropy of 16 to 128 letters, digits, - or _", "entropy")


def _could_hold(state: GameState, number: int, card: str) -> bool:
    """Whether an onlooker, who has seen where some cards lie, can believe this flip."""
    preset, own = state.setup.hands, state.seats[number]
    if not (any(card in hand for hand in preset) if preset else card in DECK):
        return False
    drawn_from = own.hand or own.discard
    piles = [pile for seat in state.seats for pile in (seat.hand, seat.discard, seat.laid)]
    if any(card in pile for pile in [*piles, state.aside] if pile is not drawn_from):
        return False
    return card in drawn_from or None in drawn_from
