"""Running the service: settings, wiring, gunicorn, the embedded Redis and the chores."""
