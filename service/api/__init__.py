"""HTTP. A route only parses, calls and renders."""
