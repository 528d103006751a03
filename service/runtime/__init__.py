"""Running the service: gunicorn, the embedded Redis and the background jobs."""
