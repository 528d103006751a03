"""The rules of War, as pure functions: a table and an action give facts."""
