"""Readers of the streams: the feed, cursors, consumer groups, parked events and retention."""
