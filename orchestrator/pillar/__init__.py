"""Each host's pillar."""
