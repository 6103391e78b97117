"""Execution functions on files."""
