"""The files of a tree, and what of them a host is given."""
