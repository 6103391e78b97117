"""The host's own settings and the files that hold them: crontabs, keys, mounts, the firewall and the like."""
