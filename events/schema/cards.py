"""The deck. A card is its rank and then its suit, such as `10H`."""

import re
from typing import TypeAlias

Card: TypeAlias = str
Pile: TypeAlias = list[Card | None]
"""Cards in order. `None` is a card whose face the reader may not see."""

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUITS = ("C", "D", "H", "S")
DECK: tuple[Card, ...] = tuple(rank + suit for rank in RANKS for suit in SUITS)

_ACE_HIGH = {card: RANKS.index(card[:-1]) + 2 for card in DECK}
STRENGTH = {
    "high": _ACE_HIGH,
    "low": {card: 1 if card[0] == "A" else value for card, value in _ACE_HIGH.items()},
}
"""What each card is worth, by the `ace` option."""

# Phones add a variation selector to a suit symbol.
_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f")


def parse_card(text: str) -> Card:
    """Read a card as people type it: `10h`, `TH` or `a♠`."""
    card = text.strip().upper().translate(_SPELLINGS).replace("T", "10")
    if card not in _ACE_HIGH:
        raise ValueError(f"{text[:20]!r} is not a card. Write rank then suit, like 10H or AS.")
    return card


def check_hands(hands: list[list[Card]], seat_count: int) -> None:
    """Raises ValueError unless there is one hand for each seat, none empty, with no card twice."""
    if len(hands) != seat_count:
        raise ValueError(f"Give one hand for each of the {seat_count} seats, not {len(hands)}.")
    seen = set()
    for seat, hand in enumerate(hands):
        if not hand:
            raise ValueError(f"Seat {seat} needs at least one card.")
        for card in hand:
            if card not in _ACE_HIGH:
                raise ValueError(f"{card[:20]!r} is not a card.")
            if card in seen:
                raise ValueError(f"The card {card} is there twice. A deck has one of each.")
            seen.add(card)


def parse_cards(text: str) -> list[Card]:
    return [parse_card(word) for word in re.findall(r"[^\s,]+", text)]
