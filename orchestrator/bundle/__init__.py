"""One signed file that carries a tree and its downloads to a site without a network."""
