"""The event store: streams of any kind, on Redis and in memory."""
