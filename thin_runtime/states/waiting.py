"""States that ask, or wait, until something is ready. They change nothing, and a dry run does not make them ask."""

import operator
import time

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Failed
from thin_runtime.common.registry import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge", "contains", "is_", "is_not")


def _awaiting(what: str, fault: "Callable[[Writer], str | None]", seconds: float, period: float) -> Change:
    """`fault` says what is still wrong."""

    def apply(writer: "Writer") -> "Outcome":
        deadline = time.monotonic() + seconds
        while True:
            wrong = fault(writer)
            if wrong is None:
                return Done(f"{what} gave what was wanted", {})
            if time.monotonic() + period > deadline:
                return Failed(f"{what} {wrong}" + (f", after {seconds} s" if seconds else ""))
            writer.sleep(period)

    return Change(f"ask {what}", {}, apply, triggers=False)


def _matches(wanted: "Any", found: str, kind: str, plainly: "Callable[[str, str], bool]") -> bool:
    import re

    if kind == "pcre":
        return re.search(str(wanted), found) is not None
    return any(plainly(found, str(each)) for each in as_list(wanted))


@state("http.query")
def query(
    host: "Reader",
    name: str,
    match: "str | None" = None,
    match_type: str = "string",
    status: "int | str | list[int] | None" = None,
    status_type: str = "string",
    wait_for: "float | None" = None,
    request_interval: float = 1,
    **request: "Any",
) -> "Plan":
    """Request the URL `name` from the host, and fail unless the answer has the text `match` and the `status`.

    With the type `pcre` either is a regular expression, and `status` may be a list. It tries again for `wait_for`
    seconds. Further arguments are those of the function `http.query`.
    """
    if match is None and status is None:
        raise HostError("give `match`, `status` or both")
    if match_type not in ("string", "pcre") or status_type not in ("string", "pcre", "list"):
        raise HostError("`match_type` is string or pcre, and `status_type` is string, pcre or list")

    def fault(writer: "Writer") -> "str | None":
        answer = writer.call("http.query", [name], {**request, "status": True, "raise_error": False})
        if not answer["status"]:
            return f"gave no answer: {answer['error']}"
        if status is not None and not _matches(status, str(answer["status"]), status_type, operator.eq):
            return f"gave the status {answer['status']}, not {status}"
        if match is not None and not _matches(match, answer["body"], match_type, operator.contains):
            return f"gave an answer without `{match}`"
        return None

    return _awaiting("the server", fault, wait_for or 0, request_interval)


@state("http.wait_for_successful_query")
def wait_for_successful_query(host: "Reader", name: str, wait_for: float = 300, **arguments: "Any") -> "Plan":
    """`http.query`, which here waits for up to five minutes by default."""
    return query(host, name, wait_for=wait_for, **arguments)


@state("loop.until")
def until(
    host: "Reader",
    name: str,
    condition: str,
    m_args: "list[Any] | None" = None,
    m_kwargs: "dict[str, Any] | None" = None,
    period: float = 1,
    timeout: float = 60,
) -> "Plan":
    """Call the function `name` until the Python expression `condition` is true of its result, `m_ret`."""
    code = compile(str(condition), "condition", "eval")

    def fault(writer: "Writer") -> "str | None":
        result = writer.call(name, m_args or (), m_kwargs)
        return None if eval(code, {"m_ret": result}) else f"gave nothing for which `{condition}` holds"

    return _awaiting(name, fault, timeout, period)


@state("loop.until_no_eval")
def until_no_eval(
    host: "Reader",
    name: str,
    expected: "Any",
    compare_operator: str = "eq",
    timeout: float = 60,
    period: float = 1,
    init_wait: float = 0,
    args: "list[Any] | None" = None,
    kwargs: "dict[str, Any] | None" = None,
) -> "Plan":
    """Call the function `name`, first after `init_wait` seconds, until it gives `expected`.

    `compare_operator` is eq, ne, lt, le, gt, ge, contains, is_, is_not, or an execution function of two values.
    """
    if compare_operator not in _COMPARISONS and host.find("function", compare_operator) is None:
        raise HostError(f"`compare_operator` must be a function, or one of {', '.join(_COMPARISONS)}")
    pauses = [init_wait]

    def fault(writer: "Writer") -> "str | None":
        writer.sleep(pauses.pop() if pauses else 0)
        pair = writer.call(name, args or (), kwargs), expected
        holds = (
            writer.call(compare_operator, pair) if "." in compare_operator else vars(operator)[compare_operator](*pair)
        )
        return None if holds else f"did not give what was expected ({compare_operator} {expected})"

    return _awaiting(name, fault, timeout, period)
