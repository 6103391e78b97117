"""All access to the operating system."""
