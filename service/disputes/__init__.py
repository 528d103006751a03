"""Disputes: a complaint, its rulings, and a game that they void."""
