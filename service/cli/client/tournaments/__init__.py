"""Tournaments in a terminal: running one, and checking its record."""
