"""SSH as OpenSSH's client does it, over asyncssh. Importing this package does not import asyncssh."""
