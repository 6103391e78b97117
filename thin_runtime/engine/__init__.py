"""The run loop, and all that wraps every state: guards, retries, merging, the lock and owed triggers."""
