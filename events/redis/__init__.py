"""Talking to Redis: connections, Sentinel and Cluster, scripts, and the one list of keys."""
