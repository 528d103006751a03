"""What every route shares: declaring a route, reading a request, and refusing one."""
