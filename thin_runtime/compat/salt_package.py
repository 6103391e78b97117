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
    Call = Callable[[str, Any, Any], Any]

_OTHER_PLATFORMS = ("windows", "darwin", "freebsd", "netbsd", "openbsd", "sunos", "smartos", "aix", "proxy", "junos")
_DIGESTS = ("base64_b64decode", "base64_b64encode", "md5_digest", "sha256_digest", "sha512_digest")
# Modules often import these for one rare path, or for none. They import, and only their use fails.
_EMPTY = """cache client config crypt fileclient key loader minion output pillar runner state syspaths template
    utils.atomicfile utils.dictdiffer utils.event utils.jinja utils.master utils.minions utils.pkg utils.state
    utils.systemd utils.templates utils.url utils.user"""


class _Module(ModuleType):
    def __getattr__(self, name: str) -> "Any":
        raise AttributeError(f"orch does not provide {self.__name__}.{name}")


def install(host: "GetHost") -> None:
    """For the host's Python. `host` gives the Reader of the current call."""
    made = package(
        lambda name, args, kwargs: host().call(name, args, kwargs),
        lambda text: formats.load_yaml(host(), text, "YAML"),
        lambda data, **options: formats.dump_yaml(host(), data, **options),
    )
    sys.modules.update(made)


def helper(name: str) -> "Callable[..., Any] | None":
    """For `__utils__["path.which"]`."""
    module, _, function = name.partition(".")
    return getattr(sys.modules.get(f"salt.utils.{module}"), function, None)


def package(call: "Call", load: "Callable[[str], Any]", dump: "Callable[..., str]") -> "dict[str, ModuleType]":
    """Each module by its full name. `call` runs an execution function; `load` and `dump` are for YAML."""
    modules: "dict[str, ModuleType]" = {}

    def made(name: str) -> ModuleType:
        if name not in modules:
            modules[name] = _Module(name)
            modules[name].__path__ = []
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(made(parent), child, modules[name])
        return modules[name]

    for name in _EMPTY.split():
        made(f"salt.{name}")
    for name, members in _members(call, load, dump).items():
        vars(made(name)).update(members)
    return modules


def _members(call: "Call", load: "Callable[[str], Any]", dump: "Callable[..., str]") -> "dict[str, dict[str, Any]]":
    def which(exe: str) -> "Any":
        return call("cmd.which", [exe], {})

    def load_yaml(stream: "Any") -> "Any":
        return load(_read(stream))

    def dump_yaml(data: "Any", stream: "Any" = None, **options: "Any") -> "Any":
        text = dump(data, **options) + "\n"
        return text if stream is None else stream.write(text)

    def needing(program: str) -> "Callable[[Any], Any]":
        return lambda function: _guarded(function, lambda: bool(which(program)), f"{program} is not installed")

    def calling(name: str) -> "Callable[..., Any]":
        return lambda *args, **kwargs: call(name, args, kwargs)

    json = {name: _later("json", name) for name in ("load", "loads", "dump", "dumps")}
    return {
        "salt.exceptions": EXCEPTIONS,
        "salt.serializers.json": {"serialize": json["dumps"], "deserialize": lambda given: json["loads"](_read(given))},
        "salt.serializers.yaml": {
            "serialize": dump,
            "deserialize": load_yaml,
        },
        "salt.utils.args": {"clean_kwargs": lambda **given: {k: v for k, v in given.items() if not k.startswith("__")}},
        "salt.utils.data": {
            "traverse_dict": traverse,
            "traverse_dict_and_list": traverse,
            "compare_dicts": _compare_dicts,
            "compare_lists": _compare_lists,
            "decode": _decoded,
            "is_true": lambda value=None: str(value).lower() == "true" or (str(value).isdecimal() and int(value) > 0),
        },
        "salt.utils.decorators": {"memoize": functools.lru_cache(maxsize=None), "depends": _depends},
        "salt.utils.decorators.path": {"which": needing},
        "salt.utils.dictupdate": {"update": _update, "merge": _merge},
        "salt.utils.files": {"fopen": _open},
        "salt.utils.functools": {"alias_function": lambda function, name, doc=None: function},
        "salt.utils.hashutils": {name: calling(f"hashutil.{name}") for name in _DIGESTS},
        "salt.utils.http": {"query": calling("http.query")},
        "salt.utils.itertools": {"split": lambda text, sep=None: iter(text.split(sep) if text else ())},
        "salt.utils.json": json,
        "salt.utils.network": {name: calling(f"network.{name}") for name in ("interfaces", "ip_addrs", "ip_addrs6")},
        "salt.utils.odict": {"OrderedDict": OrderedDict},
        "salt.utils.path": {"which": which, "which_bin": lambda exes: next(filter(None, map(which, exes)), None)},
        "salt.utils.platform": {"is_linux": lambda: True, **{f"is_{name}": lambda: False for name in _OTHER_PLATFORMS}},
        "salt.utils.stringutils": {"to_str": _text, "to_unicode": _text, "to_bytes": _bytes},
        "salt.utils.versions": {"Version": _Version, "warn_until": lambda *_, **__: None},
        "salt.utils.yaml": {"safe_load": load_yaml, "load": load_yaml, "safe_dump": dump_yaml, "dump": dump_yaml},
    }


def _later(module: str, name: str) -> "Callable[..., Any]":
    return lambda *args, **kwargs: getattr(__import__(module), name)(*args, **kwargs)


def _text(value: "Any", encoding: "str | None" = None) -> str:
    return (value.decode(encoding) if encoding else to_text(value)) if isinstance(value, bytes) else str(value)


def _read(given: "Any") -> str:
    return _text(given.read() if hasattr(given, "read") else given)


def _decoded(data: "Any", encoding: "str | None" = None, **options: "Any") -> "Any":
    if isinstance(data, dict):
        return {_decoded(key, encoding): _decoded(value, encoding) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return [_decoded(item, encoding) for item in data]
    return _text(data, encoding) if isinstance(data, bytes) else data


@functools.total_ordering
class _Version:
    """Numbers compare as numbers, 1.0 equals 1.0.0, and letters mark what comes before a release: 1.0rc1 < 1.0."""

    def __init__(self, version: object) -> None:
        import re

        self.vstring = str(version)
        plain = re.sub(r"^v|(\.0+)+(?![\d.])", "", self.vstring.lower())
        parts = re.findall(r"\d+|[a-z]+", plain)
        self._key = [(2, int(part), "") if part.isdecimal() else (0, 0, part) for part in parts] + [(1, 0, "")]

    def __eq__(self, other: object) -> bool:
        return self._key == _Version(other)._key

    def __lt__(self, other: object) -> bool:
        return self._key < _Version(other)._key

    def __hash__(self) -> int:
        return hash(tuple(self._key))

    def __str__(self) -> str:
        return self.vstring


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


def _compare_lists(old: "Any" = None, new: "Any" = None) -> "dict[str, list[Any]]":
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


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
