"""Pure code that the controller imports too."""
