"""Those of Jinja's own filters that can make a huge value in one step, with its size checked first."""

from typing import Any

from jinja2 import filters, pass_eval_context
from jinja2.nodes import EvalContext
from markupsafe import Markup

from orchestrator.render.jinja.sandbox import check_join, check_replacement, check_widths
from orchestrator.render.limits import MOST_ITEMS, check_size


def center(value: str, width: int = 80) -> str:
    check_size(width)
    return filters.do_center(value, width)


def indent(s: str, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    check_size((len(width) if isinstance(width, str) else width) * (str(s).count("\n") + 1))
    if isinstance(s, Markup):  # the same result, without Markup's slow joining
        return Markup(filters.do_indent(str.__str__(s), width, first, blank))
    return filters.do_indent(s, width, first, blank)


def format_(value: str, /, *args: Any, **kwargs: Any) -> str:
    check_widths(value, args)
    return filters.do_format(value, *args, **kwargs)


def batch(value: Any, linecount: int, fill_with: Any = None) -> Any:
    check_size(0 if fill_with is None else linecount, MOST_ITEMS)
    return filters.do_batch(value, linecount, fill_with)


@pass_eval_context
def replace(context: EvalContext, s: str, old: str, new: str, count: int | None = None) -> str:
    if count is None:
        check_replacement(s, str(old), new)
    return filters.do_replace(context, s, old, new, count)


@pass_eval_context
def join(context: EvalContext, value: Any, d: str = "", attribute: str | int | None = None) -> str:
    items = list(value)
    check_join(d, items)
    return filters.sync_do_join(context, items, d, attribute)


FILTERS = {"center": center, "indent": indent, "format": format_, "batch": batch, "replace": replace, "join": join}
