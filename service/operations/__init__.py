"""What an operator does to a whole store: examine, rebuild, archive, back up and erase."""
