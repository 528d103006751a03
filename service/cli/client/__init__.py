"""Commands that use the HTTP API or a file, and never the store."""
