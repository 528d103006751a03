"""Folds over events: the table, public views, standings, and what keeps them current."""
