"""A module for each feature, with its routes and their bodies, queries and replies."""
