"""What makes the generated files. None of it is installed."""
