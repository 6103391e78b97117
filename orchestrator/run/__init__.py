"""One host from start to end, and the fleet around it."""
