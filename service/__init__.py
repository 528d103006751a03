"""The application: the rules, the command handler, the HTTP API and the `war` command."""
