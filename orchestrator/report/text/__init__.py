"""`--out text`: the report for people."""
