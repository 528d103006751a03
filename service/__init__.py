"""The application: the rules, the command handler, the HTTP API and the `war` command."""

__version__ = "3.0.0"
"""The first number counts the releases. Packaging reads the version from here too."""
