"""Translates salt-ssh's command line and configuration into a run, and the run's events into its output."""
