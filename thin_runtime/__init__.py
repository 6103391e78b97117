"""What runs on a host: the standard library of Python 3.6 and later, and nothing else."""
