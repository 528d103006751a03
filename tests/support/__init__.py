"""Fakes, real servers and small languages for writing tests in."""
