"""YAML for states and functions. The controller does the work: the runtime holds no YAML code."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def load_yaml(host: "Reader", text: str, name: str) -> "Any":
    """`name` is for error messages."""
    return host.ask("load_yaml", text=text, name=name)


def dump_yaml(host: "Reader", data: object, **options: "Any") -> str:
    """The last line has no end. `options` are PyYAML's."""
    text: str = host.ask("dump_yaml", data=data, options=options)
    return text
