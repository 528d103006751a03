"""gunicorn: how `war serve` runs it, and how the service starts in each of its workers."""
