"""The runner, and what it promises to every projection."""
