"""The Redis that the service runs for itself, on a data folder, when it is given no other."""
