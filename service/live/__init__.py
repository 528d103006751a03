"""Telling those who wait that something has happened."""
