"""Which hosts there are, and how to log in to each."""
