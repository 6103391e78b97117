"""States that change part of a file, and keep every other byte."""
