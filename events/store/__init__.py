"""The event store: appending and reading, snapshots, the feed and its consumer groups."""
