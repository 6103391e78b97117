"""States for whole files, folders and links."""
