"""The one handler: load, decide, append, and retry. The API and the clock both call it."""
