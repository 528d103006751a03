"""Checks that Redis, the data and the secret are fit to keep the service's promises."""
