"""The terminal's clients and the examples, against a real `war serve`."""
