"""What states download, fetched by the controller: for a bundle, or for hosts without internet."""
