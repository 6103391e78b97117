"""The package `salt` as a tree's Python sees it: its exceptions, and the helpers that such modules commonly import."""

import functools
import sys
from collections import OrderedDict
from types import ModuleType

from thin_runtime.common import merging
from thin_runtime.common.lookups import traverse
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.compat.salt_exceptions import EXCEPTIONS
from thin_runtime.host import formats

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.host.access import Reader

    GetHost = Callable[[], Reader]

_OTHER_PLATFORMS = ("windows", "darwin", "freebsd", "netbsd", "openbsd", "sunos", "smartos", "aix", "proxy", "junos")


def install(host: "GetHost") -> None:
    """`host` gives the Reader of the current call."""
    for name, members in _modules(host).items():
        vars(_package(name)).update(members)


def helper(name: str) -> "Callable[..., Any] | None":
    """For `__utils__["path.which"]`."""
    module, _, function = name.partition(".")
    return getattr(sys.modules.get(f"salt.utils.{module}"), function, None)


def _package(name: str) -> ModuleType:
    if name not in sys.modules:
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = []
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(_package(parent), child, sys.modules[name])
    return sys.modules[name]


def _modules(host: "GetHost") -> "dict[str, dict[str, Any]]":
    def which(exe: str) -> "str | None":
        return host().which(exe)

    def load_yaml(stream: "Any") -> "Any":
        return formats.load_yaml(host(), _text(stream.read() if hasattr(stream, "read") else stream), "YAML")

    def dump_yaml(data: "Any", stream: "Any" = None, **options: "Any") -> "Any":
        text = formats.dump_yaml(host(), data, **{"default_flow_style": None, **options})
        return text if stream is None else stream.write(text)

    def needing(program: str) -> "Callable[[Any], Any]":
        return lambda function: _guarded(function, lambda: bool(which(program)), f"{program} is not installed")

    def calling(name: str) -> "Callable[..., Any]":
        return lambda *args, **kwargs: host().call(name, args, kwargs)

    json = {name: _later("json", name) for name in ("load", "loads", "dump", "dumps")}
    return {
        "salt.exceptions": EXCEPTIONS,
        "salt.utils.args": {"clean_kwargs": lambda **given: {k: v for k, v in given.items() if not k.startswith("__")}},
        "salt.utils.data": {
            "traverse_dict": traverse,
            "traverse_dict_and_list": traverse,
            "compare_dicts": _compare_dicts,
            "is_true": lambda value=None: str(value).lower() == "true" or (str(value).isdecimal() and int(value) > 0),
        },
        "salt.utils.decorators": {"memoize": functools.lru_cache(maxsize=None), "depends": _depends},
        "salt.utils.decorators.path": {"which": needing},
        "salt.utils.dictupdate": {"update": _update, "merge": _merge},
        "salt.utils.files": {"fopen": _open},
        "salt.utils.http": {"query": calling("http.query")},
        "salt.utils.json": json,
        "salt.utils.network": {name: calling(f"network.{name}") for name in ("interfaces", "ip_addrs", "ip_addrs6")},
        "salt.utils.odict": {"OrderedDict": OrderedDict},
        "salt.utils.path": {"which": which, "which_bin": lambda exes: next(filter(None, map(which, exes)), None)},
        "salt.utils.platform": {"is_linux": lambda: True, **{f"is_{name}": lambda: False for name in _OTHER_PLATFORMS}},
        "salt.utils.stringutils": {"to_str": _text, "to_unicode": _text, "to_bytes": _bytes},
        "salt.utils.yaml": {"safe_load": load_yaml, "load": load_yaml, "safe_dump": dump_yaml, "dump": dump_yaml},
    }


def _later(module: str, name: str) -> "Callable[..., Any]":
    return lambda *args, **kwargs: getattr(__import__(module), name)(*args, **kwargs)


def _text(value: "Any", encoding: "str | None" = None) -> str:
    return (value.decode(encoding) if encoding else to_text(value)) if isinstance(value, bytes) else str(value)


def _bytes(value: "Any", encoding: "str | None" = None) -> bytes:
    return (value.encode(encoding) if encoding else to_bytes(value)) if isinstance(value, str) else bytes(value)


def _open(path: "Any", mode: str = "r", *args: "Any", **options: "Any") -> "Any":
    encoding = {} if "b" in mode else {"encoding": "utf-8"}
    return open(to_bytes(path) if isinstance(path, str) else path, mode, *args, **{**encoding, **options})


def _update(dest: "Any", upd: "Any", recursive_update: bool = True, merge_lists: bool = False) -> "Any":
    if recursive_update:
        return merging.update(dest, upd, merge_lists)
    dest.update(upd)
    return dest


def _merge(obj_a: "Any", obj_b: "Any", strategy: str = "smart", renderer: str = "", merge_lists: bool = False) -> "Any":
    return merging.merge(merging.copied(dict(obj_a)), dict(obj_b), strategy, merge_lists)


def _compare_dicts(old: "Any" = None, new: "Any" = None) -> "dict[Any, Any]":
    old, new = old or {}, new or {}
    differing = (key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def _guarded(function: "Any", usable: "Callable[[], bool]", reason: str, otherwise: "Any" = None) -> "Any":
    @functools.wraps(function)
    def call(*args: "Any", **kwargs: "Any") -> "Any":
        chosen = function if usable() else otherwise
        if chosen is None:
            raise EXCEPTIONS["CommandNotFoundError"](reason)
        return chosen(*args, **kwargs)

    return call


def _depends(*needs: "Any", fallback_function: "Any" = None) -> "Callable[[Any], Any]":
    """Each need is a truth value, or the name of something that the module has imported."""

    def decorate(function: "Any") -> "Any":
        def met() -> bool:
            return all(need in function.__globals__ if isinstance(need, str) else need for need in needs)

        return _guarded(function, met, f"{function.__name__} depends on {needs}", fallback_function)

    return decorate
