"""What each release stored and offered, and the tests that hold later ones to it."""
