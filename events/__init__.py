"""The event store: what can happen in a game, and how it is kept."""
