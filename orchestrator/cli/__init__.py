"""The command line: a file a command, with arguments in and an exit code out."""
