"""Logs, metrics and traces, and which games wait for an audit or have failed one."""
