"""`salt.exceptions`."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class SaltException(HostError):
    def __init__(self, message: "Any" = "") -> None:
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message: "Any" = "", info: "Any" = None) -> None:
        super().__init__(f"{message}: {info}" if info else message)
        self.error = self.strerror_without_changes = str(message)
        self.info = info


_PLAIN = """ArgumentValueError CheckError CommandNotFoundError FileLockError MinionError NotImplemented PkgParseError
    SaltClientError SaltConfigurationError SaltRenderError SaltRunnerError TimedProcTimeoutError
    TimeoutError AuthenticationError InvalidConfigError LoaderError SaltCacheError SaltMasterError TemplateError"""

EXCEPTIONS: "dict[str, Any]" = {
    "get_error_message": lambda error: error.args[0] if error.args else "",
    "SaltException": SaltException,
    "CommandExecutionError": CommandExecutionError,
    **{name: type(name, (SaltException,), {}) for name in _PLAIN.split()},
    "SaltInvocationError": type("SaltInvocationError", (SaltException, TypeError), {}),
}
