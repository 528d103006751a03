"""Games' streams on the event store, with their names, snapshots, deadlines and archive."""
