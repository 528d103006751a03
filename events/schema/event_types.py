"""Everything that can happen in a game, each in its newest form.

The rules, `evolve` and the projections know only these. An older form is upcast for them.
"""

from typing import Any, TypeAlias, get_args

from events.schema.format1 import By as By
from events.schema.format1 import CardFlipped as CardFlipped
from events.schema.format1 import CardsDealt as CardsDealt
from events.schema.format1 import CardsPlaced as CardsPlaced
from events.schema.format1 import Elimination as Elimination
from events.schema.format1 import Ending as Ending
from events.schema.format1 import EntropyRevealed as EntropyRevealed
from events.schema.format1 import GameEnded as GameEnded
from events.schema.format1 import Kind as Kind
from events.schema.format1 import PileCollected as PileCollected
from events.schema.format1 import PileReshuffled as PileReshuffled
from events.schema.format1 import Rules as Rules
from events.schema.format1 import WarDeclared as WarDeclared
from events.schema.format2 import Event as Event
from events.schema.format2 import GameCreated as GameCreated
from events.schema.format2 import PlayerEliminated as PlayerEliminated
from events.schema.format2 import PlayerJoined as PlayerJoined

EVENT_TYPES: dict[str, type[Event]] = {event.type: event for event in get_args(Event)}

Hidden: TypeAlias = dict[str, Any] | None
"""What stays secret until the game ends. It is stored beside an event's data, and is not hashed."""
