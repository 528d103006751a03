"""The fault suite: clients play through real workers while things break."""
