"""What becomes of events: text, JSON, files and the exit code."""
