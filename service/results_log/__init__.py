"""A transparency log of results and rulings, in the C2SP formats. See docs/results-log.md."""
