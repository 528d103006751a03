"""Who is calling: tokens, registered players and staff."""
