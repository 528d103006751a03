"""Who is calling: tokens, registered players, staff, signing keys and the rate limit."""
