"""Work on a whole store: examine, audit, rebuild, archive, export, back up and erase."""
