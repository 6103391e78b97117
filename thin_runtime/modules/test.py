"""Functions for trying out a connection, a guard or a template."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, READS, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.data import HostData
    from thin_runtime.host.access import Reader


@function("test.ping", effect=READS)
def ping(host: "Reader") -> bool:
    """True, from the host itself."""
    return True


@function("test.true", effect=PURE)
def true(host: "HostData") -> bool:
    """True."""
    return True


@function("test.false", effect=PURE)
def false(host: "HostData") -> bool:
    """False."""
    return False


@function("test.echo", effect=PURE)
def echo(host: "HostData", text: "Any") -> "Any":
    """`text`, as it was given."""
    return text


@function("test.arg", "test.arg_clean", effect=PURE)
def arg(host: "HostData", *args: "Any", **kwargs: "Any") -> "dict[str, Any]":
    """The arguments, as they arrived."""
    return {"args": list(args), "kwargs": kwargs}


@function("test.kwarg", effect=PURE)
def kwarg(host: "HostData", **kwargs: "Any") -> "dict[str, Any]":
    """The keyword arguments, as they arrived."""
    return kwargs


@function("test.arg_type", effect=PURE)
def arg_type(host: "HostData", *args: "Any", **kwargs: "Any") -> "dict[str, Any]":
    """The type of each argument."""
    return {"args": [str(type(item)) for item in args], "kwargs": {key: str(type(kwargs[key])) for key in kwargs}}


@function("test.arg_repr", effect=PURE)
def arg_repr(host: "HostData", *args: "Any", **kwargs: "Any") -> "dict[str, Any]":
    """The arguments, as Python writes them."""
    return {"args": repr(args), "kwargs": repr(kwargs)}


@function("test.version", effect=PURE)
def version(host: "HostData") -> "Any":
    """The version of Salt whose behaviour orch follows."""
    return host.grains.get("saltversion")


@function("test.sleep", effect=READS)
def sleep(host: "Reader", length: float) -> bool:
    """Wait on the host for `length` seconds."""
    host.sleep(float(length))
    return True


@function("test.retcode", effect=READS)
def retcode(host: "Reader", code: int = 42) -> bool:
    """True, with `code` as the function's exit code."""
    host.retcode = int(code)
    return True


@function("test.exception", effect=READS)
def exception(host: "Reader", message: str = "Test Exception") -> None:
    """Fail with `message`."""
    raise HostError(message)


@function("test.assertion", effect=PURE)
def assertion(host: "HostData", assertion: "Any") -> None:
    """Fail unless `assertion` is true."""
    if not assertion:
        raise HostError("the assertion is false")


@function("test.cross_test", effect=READS)
def cross_test(host: "Reader", func: str, args: "list[Any] | None" = None) -> "Any":
    """Call another function, on the host."""
    return host.call(func, args or ())
