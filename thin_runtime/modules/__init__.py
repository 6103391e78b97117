"""Execution functions, by their Salt names."""
