"""Games: their rules, who may act in them, and the clock."""
