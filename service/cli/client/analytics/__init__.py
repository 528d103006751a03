"""`war feed` and `war export`."""
