"""What people ask for: the rules, the handler, the API and the command."""
