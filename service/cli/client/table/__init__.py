"""`war play` and `war replay`: the card table in a terminal."""
