"""Examples that the manual and the tests use."""
