"""Salt's filters, tests and global functions. Each module lists its own in FILTERS."""

from collections import OrderedDict
from typing import Any, NoReturn

from jinja2 import Environment, TemplateRuntimeError, pass_context
from jinja2.runtime import Context

from orchestrator.render.jinja.filters import addresses, bounded, collections, formats, host, text


def _raise(message: Any) -> NoReturn:
    raise TemplateRuntimeError(str(message))


def _simplified(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _simplified(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_simplified(item) for item in value]
    if callable(value):
        return "<function>"
    return value if value is None or isinstance(value, str | int | float) else repr(value)


@pass_context
def _show_full_context(context: Context) -> Any:
    return _simplified(context.get_all())


def install(environment: Environment) -> None:
    for module in (addresses, bounded, collections, formats, host, text):
        environment.filters.update(module.FILTERS)
    environment.tests.update(match=text.matches, list=collections.is_list)
    environment.globals.update(
        {"raise": _raise, "odict": OrderedDict, "show_full_context": _show_full_context, "ifelse": host.ifelse}
    )
