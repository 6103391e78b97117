"""Steps across hosts, on the same compiler and requisite rules as states."""
