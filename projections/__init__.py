"""Projections: one game's state, the read models over all games, and what keeps them current."""
