"""Disputes, rulings and the journal."""
