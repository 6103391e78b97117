"""`ext_pillar`: commands on the controller that print a host's pillar."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from orchestrator import yaml_io
from orchestrator.bridge import wait_for
from orchestrator.errors import Problem, TreeError
from orchestrator.programs import once, output_of
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.text import to_text

SECONDS = 60
_PARSERS: dict[str, Callable[[str], Any]] = {"cmd_yaml": yaml_io.load, "cmd_json": json.loads}
_NAME = "${ORCH_HOST}"


def external_layers(scope: Scope) -> list[dict[str, Any]]:
    """Messages number the commands and do not quote them: they may hold tokens."""
    options = scope.site.spec.options
    layers = []
    for number, entry in enumerate(as_list(options["ext_pillar"]), 1):
        if not isinstance(entry, dict):
            raise TreeError(Problem(f"ext_pillar {number} must be a mapping such as `cmd_yaml: COMMAND`"))
        for kind, setting in entry.items():
            try:
                if kind not in as_list(options.get("exclude_ext_pillar")):
                    layers.append(_layer(kind, setting, scope))
            except yaml_io.YamlError as error:  # its message may quote a secret
                raise TreeError(Problem(f"ext_pillar {number} ({kind}): line {error.line} is not YAML")) from None
            except (ValueError, RecursionError) as error:
                raise TreeError(Problem(f"ext_pillar {number} ({kind}): {error}")) from None
    return layers


def _layer(kind: str, setting: Any, scope: Scope) -> dict[str, Any]:
    if kind not in _PARSERS:
        raise ValueError(
            f"orch has only {' and '.join(_PARSERS)}; reach `{kind}` through a command that prints its data"
        )
    commands = as_list(setting.get("command") if isinstance(setting, dict) else setting)
    if len(commands) != 1 or not isinstance(commands[0], str):
        raise ValueError("it takes one command, as text")
    seconds = scope.site.spec.options.get("ext_pillar_timeout", SECONDS)
    if not isinstance(seconds, int | float) or seconds <= 0:
        raise ValueError("ext_pillar_timeout is a number of seconds")
    script = _with_name(commands[0])
    run = partial(output_of, ["/bin/sh", "-c", script], seconds)
    output = wait_for(run(env={"ORCH_HOST": scope.target.name}) if _NAME in script else once(scope.site, script, run))
    data = _PARSERS[kind](to_text(output))
    if data is not None and not isinstance(data, dict):
        raise ValueError(f"the command must print a mapping, not {type(data).__name__}")
    return data or {}


def _with_name(command: str) -> str:
    """Each `%s` becomes a variable, quoted to suit its place, so that the shell never reads the name as code."""

    def replaced(piece: re.Match[str]) -> str:
        forms = {"'": f"'\"{_NAME}\"'", '"': _NAME}
        return piece[0].replace("%s", forms.get(piece[0][0], f'"{_NAME}"'))

    return re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|%s""", replaced, command, flags=re.DOTALL)
