"""Knockouts and round robins: a decider on a stream of its own, and a process manager."""
