"""Git repositories on the host, and the remotes that they follow."""
