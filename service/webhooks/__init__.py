"""Webhooks: events pushed to an app, at least once, as Standard Webhooks 1.0 has it."""
