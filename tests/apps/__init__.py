"""Another product that builds on the service."""
