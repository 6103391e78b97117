"""`orch check`: what an apply would find wrong with a tree, told without a host."""
