"""The decider: the rules of War as pure functions, from a state and a command to events."""
