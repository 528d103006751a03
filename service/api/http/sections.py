"""The headings under which the OpenAPI document has its routes.

A generated client has a module for each, so a released route keeps its heading.
"""

from typing import NamedTuple


class Section(NamedTuple):
    name: str
    description: str


PLAYING = Section("Playing", "Create a game, and act in it.")
EVIDENCE = Section("Replay and evidence", "Whoever has a game's id may watch it and audit it.")
DISPUTES = Section("Disputes", "A player complains, support rules, and the journal records both.")
PLAYERS = Section(
    "Players and standings",
    "Lists and standings are projections. `checkpoint` says how far each has read.",
)
FEED = Section("Feed", "Every public event. All but the schemas take a feed or admin token.")
WEBHOOKS = Section("Webhooks", "Events sent to your own server. These routes take an admin token.")
HEALTH = Section("Health", "For load balancers and monitoring.")
