"""Commands for the operator, which open the store itself."""
