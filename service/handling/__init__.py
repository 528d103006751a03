"""The one way that a stream changes: a `Decider`, `handle`, and repeated requests."""
