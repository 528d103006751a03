"""What can happen in a game, and the log that keeps it."""
