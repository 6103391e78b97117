"""Past runs, in a private SQLite file."""
