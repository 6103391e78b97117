"""Values on the command line, and the options that take KEY=VALUE."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from orchestrator.errors import UsageError
from thin_runtime.common.merging import merged

# Salt's settings that orch acts on. Any other is only passed on to templates, in `opts`.
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "a mapping": ((dict,), "nodegroups jinja_env jinja_sls_env mine_functions"),
    "a list": ((list,), "ext_pillar exclude_ext_pillar env_order"),
    "a number": ((int, float), "ext_pillar_timeout render_timeout state_timeout"),
    "a list, or true or false": ((list, bool), "state_aggregate"),
    "a list or a mapping": ((list, dict), "decrypt_pillar"),
    "true or false": (
        (bool,),
        "allow_undefined ext_pillar_first failhard grains_deep_merge pillar_includes_override_sls pillar_merge_lists "
        "pillar_raise_on_missing pillarenv_from_saltenv",
    ),
    "text": (
        (str,),
        "default_top gpg_keydir pillar_source_merging_strategy pillarenv renderer state_top state_top_saltenv "
        "top_file_merging_strategy",
    ),
}
_SETTINGS = {name: (words, kinds) for words, (kinds, names) in _KINDS.items() for name in names.split()}


def typed(text: str) -> Any:
    """A word of the command line as YAML, where that loses nothing: `a: b`, `007` and `1.10` stay text."""
    from orchestrator import yaml_io

    try:
        value = yaml_io.load(text)
    except yaml_io.YamlError:
        return text
    if text[:1] in ("{", "[", "'", '"') or isinstance(value, bool) or text in ("null", "~"):
        return value
    return value if isinstance(value, int | float) and str(value) == text else text


def nested(option: str, words: Sequence[str] | None) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for word in words or ():
        path, equals, text = word.partition("=")
        if not equals or not all(path.split(":")):
            raise UsageError(f"{option} takes KEY=VALUE")  # the word itself may be a secret
        value = typed(text)
        for key in reversed(path.split(":")):
            value = {key: value}
        data = merged(data, value)
    return data


def salt_options(arguments: Namespace) -> dict[str, Any]:
    """What `--option` gave. A misspelt `ext_pillar` must not leave hosts with defaults for their secrets."""
    options = nested("--option", getattr(arguments, "option", None))
    for name, value in options.items():
        if name in _SETTINGS and value is not None and not isinstance(value, _SETTINGS[name][1]):
            raise UsageError(f"--option: `{name}` must be {_SETTINGS[name][0]}")
        if name not in _SETTINGS:
            from difflib import get_close_matches

            for meant in get_close_matches(name, _SETTINGS, n=1, cutoff=0.88):
                raise UsageError(f"--option: there is no setting `{name}`; did you mean `{meant}`?")
    return options
