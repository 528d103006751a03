"""One game's state: `evolve`, replay, and what may be shown of it."""
