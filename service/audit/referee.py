"""Plays a history again under the real rules, and compares what they write with what is there."""

import re
from collections import deque

import msgspec
from msgspec.structs import asdict

from events import facts
from events.cards import DECK, check_hands
from events.errors import Refused
from events.facts import Fact, Hidden
from projections.fold import begin
from projections.table import Table
from projections.views import View
from service.audit.findings import Check, Findings, exactly, quote
from service.audit.record import parse_fact
from service.rules import clock, lobby, round
from service.rules.actions import Join
from service.rules.dealer import Dealer

_SHA256 = re.compile("[0-9a-f]{64}")


class _Foul(Exception):
    def __init__(self, expected: str, check: Check = "rules") -> None:
        self.expected = expected
        self.check = check


class Referee:
    """Without the seed it follows the public events only, so its words can leak no card."""

    def __init__(self, game: str, seed: str | None, findings: Findings) -> None:
        self._game = game
        self._seed = seed
        self._findings = findings
        self._due: deque[tuple[Fact, Hidden]] = deque()
        self._action_time = 0
        self._flip_foul: _Foul | None = None
        self.table: Table | None = None
        self.stopped_at: int | None = None
        self.resignations: list[facts.PlayerEliminated] = []

    def follow(self, version: int, event: View, time: int, following: View | None) -> None:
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

    def _compare(self, version: int, event: View, time: int, fact: Fact, hidden: Hidden) -> None:
        if self._flip_foul and isinstance(fact, facts.CardFlipped):
            raise self._flip_foul
        data = asdict(fact)
        if event.get("type") != fact.type or exactly(event.get("data")) != exactly(data):
            if isinstance(fact, facts.GameEnded) and self._seed is None:
                raise _Foul(fact.type)
            raise _Foul(f"{quote(fact.type)} {quote(msgspec.to_builtins(data))}")
        if time != self._action_time:
            self._findings.add(
                "times", version, "the time of the action that wrote it", quote(event.get("time"))
            )
        if self._seed and (hidden or "hidden" in event):
            found = event.get("hidden", "none")
            if hidden is None or exactly(found) != exactly(hidden):
                wanted = f"the hidden value {quote(hidden)}" if hidden else "no hidden value"
                self._findings.add("hidden", version, wanted, quote(found))
                if isinstance(fact, facts.CardsDealt | facts.PileReshuffled):
                    self._findings.add(
                        "shuffles", version, f"the order {quote(hidden)}", quote(found)
                    )

    def _action(self, event: View, time: int, following: View | None) -> list[tuple[Fact, Hidden]]:
        """An action is not stored, but its first event tells what it was."""
        fact = _parse(event)
        if self.table is None:
            return self._create(fact, time)
        if self.table.result:
            raise _Foul("nothing after the end of the game")
        dealer = Dealer(self.table, time)
        try:
            self._act(dealer, fact, following)
        except Refused as refusal:
            if refusal.code == "wrong_reveal":
                raise _Foul("the entropy that this seat committed to", "entropy") from None
            raise _Foul(f"an action that the rules allow here ({refusal.code})") from None
        if not dealer.facts:
            raise _Foul("the clock to wait until the time had run out")
        return dealer.facts

    def _create(self, fact: Fact, time: int) -> list[tuple[Fact, Hidden]]:
        if not isinstance(fact, facts.GameCreated) or fact.format not in facts.KNOWN_FORMATS:
            raise _Foul("game_created, in a format that is known here")
        try:
            if fact.hands is not None:
                check_hands(fact.hands, fact.seat_count)
        except ValueError:
            raise _Foul("one preset hand for each seat, with no card twice") from None
        hidden = {"seed": self._seed} if self._seed else None
        self.table = begin(self._game, fact, hidden, time)
        return [(fact, hidden)]

    def _act(self, dealer: Dealer, fact: Fact, following: View | None) -> None:
        table = dealer.table
        if getattr(fact, "seat", 0) not in range(len(table.seats)):
            raise _Foul(f"a seat from 0 to {len(table.seats) - 1}")
        match fact:
            case facts.CardFlipped():
                self._flip(dealer, fact.seat, fact)
            case facts.PileReshuffled():
                self._flip(dealer, fact.seat, _flip_in(following))
            case facts.PlayerJoined():
                _check_join(fact)
                join = Join(fact.kind, fact.name_digest, fact.player, fact.entropy, fact.commitment)
                lobby.join(dealer, join, fact.seat if dealer.now == table.created_at else None)
            case facts.EntropyRevealed():
                _check_entropy(fact.entropy)
                lobby.reveal(dealer, fact.seat, fact.entropy)
            case facts.CardsDealt():
                lobby.deal(dealer)
            case facts.PlayerEliminated(reason="resigned"):
                if table.seats[fact.seat].joined is None or clock.is_bot(table, fact.seat):
                    raise _Foul("a resignation by a person who has a seat")
                round.resign(dealer, fact.seat)
                self.resignations.append(fact)
            case facts.PlayerEliminated(reason="timed_out") | facts.GameEnded(reason="expired"):
                clock.tick(dealer)
            case facts.GameEnded(reason="cancelled"):
                lobby.cancel(dealer)
            case _:
                raise _Foul(
                    "a player's or the clock's action, since the rules had no more to write"
                )

    def _flip(self, dealer: Dealer, seat: int, claim: facts.CardFlipped | None) -> None:
        """A foul is held back until the flip's own version, since a reshuffle may come first."""
        table = dealer.table
        self._flip_foul = None
        if claim is None:
            self._flip_foul = _Foul(f"a flip by seat {seat}")
        elif (claim.by == "bot") != clock.is_bot(table, seat):
            self._flip_foul = _Foul("`by` to be `bot` for a bot's seat, and for no other")
        elif claim.by == "clock" and dealer.now < clock.people_due(table):
            self._flip_foul = _Foul("the clock to wait until the time had run out")
        elif self._seed is None and not _could_hold(table, seat, claim.card):
            self._flip_foul = _Foul("a card that this seat could be holding")
        if claim is None or self._flip_foul:
            round.flip(dealer, seat, "player", DECK[0])
        else:
            round.flip(dealer, seat, claim.by, claim.card)


def _parse(event: View) -> Fact:
    try:
        return parse_fact(event)
    except ValueError:
        raise _Foul("an event of a known type, with its fields") from None


def _flip_in(event: View | None) -> facts.CardFlipped | None:
    try:
        fact = parse_fact(event or {})
    except ValueError:
        return None
    return fact if isinstance(fact, facts.CardFlipped) else None


def _check_join(fact: facts.PlayerJoined) -> None:
    if not _SHA256.fullmatch(fact.name_digest):
        raise _Foul("a SHA-256 as `name_digest`", "names")
    if fact.commitment is not None and not _SHA256.fullmatch(fact.commitment):
        raise _Foul("a SHA-256 as `commitment`", "entropy")
    if (fact.kind == "player") != (fact.player is not None):
        raise _Foul("a `player` id for a registered player, and for nobody else")
    if fact.entropy is not None:
        _check_entropy(fact.entropy)
        if fact.commitment is not None:
            raise _Foul("entropy or a commitment, and not both", "entropy")


def _check_entropy(entropy: str) -> None:
    if not re.fullmatch(facts.ENTROPY, entropy):
        raise _Foul("entropy of 16 to 128 letters, digits, - or _", "entropy")


def _could_hold(table: Table, number: int, card: str) -> bool:
    """Whether an onlooker, who has seen where some cards lie, can believe this flip."""
    preset, own = table.setup.hands, table.seats[number]
    if not (any(card in hand for hand in preset) if preset else card in DECK):
        return False
    drawn_from = own.hand or own.discard
    piles = [pile for seat in table.seats for pile in (seat.hand, seat.discard, seat.laid)]
    if any(card in pile for pile in [*piles, table.aside] if pile is not drawn_from):
        return False
    return card in drawn_from or None in drawn_from
