"""The ways in which work on a host ends badly."""


class HostError(Exception):
    """An expected failure. Its text is shown to the user as it is."""


class Missing(HostError):
    """A user, group, folder or file is not there, but an earlier state may make it.

    A state that raises this while it plans has failed in a real run, and would change in a dry one.
    """


class Cancelled(BaseException):
    """The run was stopped. Not an Exception, so that no state or guard swallows it."""


def describe(error: BaseException) -> str:
    """The cause of a failure, in words."""
    if isinstance(error, HostError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        path = error.filename.decode("utf-8", "replace") if isinstance(error.filename, bytes) else error.filename
        return f"{path}: {error.strerror}" if isinstance(path, str) else error.strerror
    if isinstance(error, ImportError) and error.name in ("json", "shutil"):
        return f"this host's Python lacks the module {error.name}: install the package python3, not python3-minimal"
    return f"{type(error).__name__}: {error}"
