"""What Salt has for Linux, to tell a typo from something that orch lacks."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from orchestrator.data import SALT_NAMES
from thin_runtime.common.binding import suggestion


@dataclass(frozen=True, slots=True)
class SaltNames:
    """`states` gives the arguments of each."""

    version: str
    credit: str
    states: dict[str, list[str]]
    functions: frozenset[str]


@cache
def salt_names() -> SaltNames:
    data = json.loads(SALT_NAMES.read_bytes())
    states = {name: arguments.split() for name, arguments in data["states"].items()}
    return SaltNames(data["version"], data["credit"], states, frozenset(data["functions"]))


def why_unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """`kind` is `state` or `function`."""
    if name in (salt_names().states if kind == "state" else salt_names().functions):
        return f"orch lacks Salt's {kind} `{name}`; a tree can bring its own, in _{kind.replace('function', 'module')}s"
    return f"there is no {kind} `{name}`{suggestion(name, known)}"
