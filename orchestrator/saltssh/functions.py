"""The job that a function and its arguments stand for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from orchestrator.compiler.compile import Selection
from orchestrator.compiler.gather import read_exclusion
from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.run.show import ShowJob
from orchestrator.run.visit import Job
from orchestrator.saltssh.arguments import read_arguments
from orchestrator.saltssh.config import Config
from orchestrator.saltssh.jobs import FunctionJob, QueryJob, StatesJob
from orchestrator.saltssh.trees import tree_of, with_options
from thin_runtime.common.binding import as_list, suggestion

# The positional parameters of each `state.` function. Those before a slash are required.
_PARAMETERS = {
    "apply": "/ mods",
    "test": "/ mods",
    "highstate": "/ test",
    "sls": "mods / saltenv test exclude",
    "sls_id": "id_ mods / test queue",
    "top": "topfn / test",
    "single": "fun name / test",
    "high": "data /",
    "low": "data /",
    "show_top": "/",
    "show_highstate": "/",
    "show_lowstate": "/",
    "show_states": "/",
    "show_sls": "mods / saltenv test",
    "show_low_sls": "mods / saltenv test",
    "sls_exists": "mods / test queue",
    "id_exists": "ids mods / test queue",
}
_KEYWORDS = ("test", "pillar", "saltenv", "pillarenv", "exclude", "queue", "concurrent", "failhard")
_NO_EFFECT = ("extra_filerefs", "sync_mods", "state_events", "cache")
_SHOWS = {
    "show_top": "top",
    "show_highstate": "high",
    "show_sls": "high",
    "show_lowstate": "low",
    "show_low_sls": "low",
}
_QUESTIONS = {"show_states": "low", "sls_exists": "high", "id_exists": "high"}
_QUEUE_SECONDS = 3600


def job_for(config: Config, function: str, words: Sequence[str]) -> Job:
    """Raises UsageError."""
    args, kwargs = read_arguments(words, _names(config.values.get("no_parse")))
    module, _, name = function.partition(".")
    if module != "state":
        return FunctionJob(function, args, kwargs, tree_of(config, None, None, needed=module == "pillar"))
    if name not in _PARAMETERS:
        raise UsageError(f"orch has no `{function}`{suggestion(function, [f'state.{each}' for each in _PARAMETERS])}")
    given, others = _bound(name, args, kwargs)
    tree, selection = _tree(config, given), _selection(given)
    if name in _SHOWS:
        return ShowJob(_SHOWS[name], tree, selection)
    if name in _QUESTIONS:
        return QueryJob(_QUESTIONS[name], tree, selection, question=name, ids=_names(given.get("ids")))
    high = _high_data(name, given, others)
    subject = " ".join(selection.sls) if high is None else function
    waits = _switch(given, "queue") or _switch(given, "concurrent")
    test = name == "test" or _switch(given, "test")
    if test is None and config.flag("test"):
        test = True
    top = str(given["topfn"]) if name == "top" else None
    return StatesJob(subject, tree, selection, high, test, _QUEUE_SECONDS if waits else 0, top)


def _bound(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The function's own arguments by name, and the others, which only `single` takes.

    Salt passes over an argument that it does not know, so that `tset=True` is a real run.
    """
    required, optional = (part.split() for part in _PARAMETERS[name].split("/"))
    positional = required + optional
    if len(args) > len(positional):
        raise UsageError(f"state.{name} is given too many arguments; several SLS names are joined by commas")
    given, others = dict(zip(positional, args, strict=False)), {}
    known = [*positional, *_KEYWORDS, *_NO_EFFECT]
    for key, value in kwargs.items():
        if key in given:
            raise UsageError(f"state.{name} is given `{key}` twice")
        if name == "single" and key not in (*positional, "pillar", "saltenv", "pillarenv", "queue", "concurrent"):
            others[key] = value
        elif key in known:
            given[key] = value
        else:
            raise UsageError(f"in orch, state.{name} has no argument `{key}`{suggestion(key, known)}")
    for key in required:
        if given.get(key) is None:
            raise UsageError(f"state.{name} needs `{key}`")
    return given, others


def _switch(given: dict[str, Any], key: str) -> bool | None:
    if not isinstance(value := given.get(key), int | None):
        raise UsageError(f"`{key}` must be True or False")
    return None if value is None else bool(value)


def _names(value: Any) -> tuple[str, ...]:
    return tuple(name.strip() for item in as_list(value) for name in str(item).split(",") if name.strip())


def _tree(config: Config, given: dict[str, Any]) -> TreeSpec:
    saltenv, pillarenv = (None if given.get(key) is None else str(given[key]) for key in ("saltenv", "pillarenv"))
    tree = tree_of(config, saltenv, pillarenv, needed=True)
    if not isinstance(overrides := given.get("pillar"), dict | None):
        raise UsageError("""`pillar` must be a mapping, as in pillar='{"key": "value"}'""")
    if (failhard := _switch(given, "failhard")) is not None:
        tree = with_options(tree, failhard=failhard)
    return replace(tree, overrides=overrides or {})


def _selection(given: dict[str, Any]) -> Selection:
    sls = _names(given.get("mods"))
    if given.get("mods") is not None and not sls:  # an unset shell variable must not mean the whole top file
        raise UsageError("the SLS name is empty")
    written = given.get("exclude") or []
    exclude = [read_exclusion(item) for item in (written if isinstance(written, list | dict) else _names(written))]
    if None in exclude or isinstance(written, dict):
        raise UsageError("""`exclude` takes SLS names, or a list such as '[{"id": "NAME"}, {"sls": "NAME"}]'""")
    return Selection(sls, (str(given["id_"]),) if "id_" in given else (), tuple(filter(None, exclude)))


def _high_data(name: str, given: dict[str, Any], others: dict[str, Any]) -> dict[Any, Any] | None:
    """The states that the command line itself declares."""
    if name == "single":
        return {str(given["name"]): {str(given["fun"]): [others]}}
    if name not in ("high", "low"):
        return None
    if not isinstance(data := given["data"], dict):
        raise UsageError(f"state.{name} takes a mapping")
    if name == "high":
        return data
    if not data.keys() >= {"state", "fun", "name"}:
        raise UsageError("state.low needs `state`, `fun` and `name`")
    arguments = {key: value for key, value in data.items() if key not in ("state", "fun") and str(key)[:2] != "__"}
    return {str(data.get("__id__", data["name"])): {f"{data['state']}.{data['fun']}": [arguments]}}
