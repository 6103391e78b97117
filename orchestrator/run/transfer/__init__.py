"""`orch copy` and `orch fetch`. A host needs a shell and its usual tools, and tar for folders; no Python."""
