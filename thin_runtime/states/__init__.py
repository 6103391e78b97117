"""States: each looks at the host and returns a plan."""
