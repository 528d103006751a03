"""The `war` command."""
