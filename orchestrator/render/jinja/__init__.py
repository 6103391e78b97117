"""Jinja as Salt sets it up. Only a file that needs it imports this package."""
