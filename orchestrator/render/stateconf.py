"""The `stateconf` renderer: IDs that are local to a file, parameters that other files extend, and a goal state."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.render.ordering import ordered
from orchestrator.render.parsing import Parsed
from orchestrator.render.positions import Source
from orchestrator.yaml_io import Path

_END_OF_PARAMETERS = re.compile(r"#\s*-+\s*end of state config\s*-+")
_REQUISITE = re.compile(r"(require|watch|listen|onchanges|onfail|use)(_in)?")
_SECTIONS = ("include", "exclude", "extend")
_SET = "stateconf.set"

States = dict[Any, Any]


@dataclass(frozen=True, slots=True)
class Options:
    flags: str
    parser: str

    @staticmethod
    def of(words: list[str]) -> "Options":
        """From `-G yaml . jinja`. Raises ValueError."""
        flags = "".join(word[1:] for word in words if word.startswith("-"))
        names = [word for word in words if not word.startswith("-")] or ["yaml", ".", "jinja"]
        if set(flags) - set("Gops") or names not in (["yaml", ".", "jinja"], ["json", ".", "jinja"]):
            raise ValueError("stateconf takes the flags -G, -o, -p and -s, and `yaml . jinja` or `json . jinja`")
        return Options(flags, names[0])


class Stateconf:
    """One host's parameters. A file is rendered before those that it includes, so it can extend theirs."""

    def __init__(self) -> None:
        self._declared: dict[str, dict[str, Any]] = {}
        self._extended: dict[str, dict[str, Any]] = {}

    def render(self, source: Source, sls: str, flags: str, parse: Callable[[Source, dict[str, Any]], Parsed]) -> Parsed:
        """Raises ValueError."""
        variables = {"sls_dir": (sls.rpartition(".")[0] or sls).replace(".", "/") or "."}
        if marker := _END_OF_PARAMETERS.search(source.text):
            self.rewritten(parse(replace(source, text=source.text[: marker.start()]), variables), sls, "G")
        parameters = {
            id_.removeprefix(f"{sls}::"): ordered({**values, **self._extended.get(id_, {})})
            for id_, values in self._declared.items()
        }
        return self.rewritten(parse(source, {**variables, **parameters}), sls, flags)

    def rewritten(self, parsed: Parsed, sls: str, flags: str) -> Parsed:
        """What is malformed passes through, for the compiler to report. Raises ValueError."""
        if not isinstance(parsed.data, dict | None):
            return parsed
        data: States = {id_: {body: []} if isinstance(body, str) else body for id_, body in (parsed.data or {}).items()}
        _add_order(data, flags)
        written = {_absolute(id_, sls): id_ for id_ in data}
        data = _renamed(data, sls)
        self._declared.update(_parameters(data))
        if isinstance(data.get("extend"), dict):
            data["extend"] = _renamed(data["extend"], sls)
            for id_, values in _parameters(data["extend"]).items():
                self._extended.setdefault(id_, {}).update(values)
        for item in data["exclude"] if isinstance(data.get("exclude"), list) else ():
            if isinstance(item, dict) and str(item.get("sls")).startswith("."):
                item["sls"] = _beside(item["sls"], sls)

        def line_of(path: Path) -> int | None:
            return parsed.line_of((written.get(path[0], path[0]), *path[1:]) if path else path)

        return Parsed(data, line_of)


def _states(data: States) -> Iterator[tuple[Any, str, list[Any]]]:
    """The ID, module and arguments of each."""
    for id_, body in data.items():
        if id_ not in _SECTIONS and isinstance(body, dict):
            yield from ((id_, str(key).partition(".")[0], each) for key, each in body.items() if isinstance(each, list))


def _arguments(items: list[Any]) -> dict[Any, Any]:
    return {key: value for item in items if isinstance(item, dict) for key, value in item.items()}


def _parameters(data: States) -> dict[str, dict[str, Any]]:
    return {str(id_): _arguments(items) for id_, module, items in _states(data) if module == "stateconf"}


def _add_order(data: States, flags: str) -> None:
    states = list(_states(data))
    if "o" in flags:
        for (id_, module, _), (_, _, items) in zip(states, states[1:], strict=False):
            if isinstance(required := _arguments(items).get("require"), list):
                required.insert(0, {module: id_})
            else:
                items.append({"require": [{module: id_}]})
    if "s" in flags and states:
        _add(data, ".start", "require_in", states[:1])
    if "G" not in flags:
        _add(data, ".goal", "require", list(_states(data)))


def _add(data: States, id_: str, requisite: str, targets: list[tuple[Any, str, list[Any]]]) -> None:
    if id_ in data:
        raise ValueError(f"stateconf adds the state `{id_}` itself; give yours another ID")
    data[id_] = {_SET: [{requisite: [{module: target} for target, module, _ in targets]}]}


def _renamed(data: States, sls: str) -> States:
    for id_, module, items in _states(data):
        arguments = _arguments(items)
        for key, targets in arguments.items():
            if _REQUISITE.fullmatch(str(key)) and isinstance(targets, list):
                for target in (each for each in targets if isinstance(each, dict)):
                    target.update({kind: _absolute(name, sls) for kind, name in target.items()})
        if str(id_).startswith(".") and module != "stateconf" and "name" not in arguments:
            items.append({"name": id_[1:]})
    renamed = {}
    for id_ in sorted(data, key=lambda id_: str(id_).startswith(".")):  # in Salt, local IDs run after the others
        if _absolute(id_, sls) in renamed:
            raise ValueError(f"`{id_}` stands for `{_absolute(id_, sls)}`, which this file declares too")
        renamed[_absolute(id_, sls)] = data[id_]
    return renamed


def _absolute(id_: Any, sls: str) -> Any:
    """In `a.b`, `.x` is `a.b::x`, and `.c::x` is `a.c::x`."""
    if not (isinstance(id_, str) and id_.startswith(".")):
        return id_
    return _beside(id_, sls) if "::" in id_ else "::".join(_beside(id_, f"{sls}.").rsplit(".", 1))


def _beside(relative: str, sls: str) -> str:
    rest = relative.lstrip(".")
    levels, parts = len(relative) - len(rest), sls.split(".")
    if levels > len(parts):
        raise ValueError(f"`{relative}` leads above the top of the tree")
    return ".".join([*parts[:-levels], rest])
