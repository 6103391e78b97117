"""Visits that run elsewhere: in worker processes of this machine, or on a Dask cluster."""
