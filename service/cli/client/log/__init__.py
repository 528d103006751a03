"""Checking the results log from outside: the monitor, and one record's proof."""
