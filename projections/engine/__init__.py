"""What keeps projections current. The writer of a projection needs nothing from here."""
