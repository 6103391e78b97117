"""From SLS files to an ordered low state."""
