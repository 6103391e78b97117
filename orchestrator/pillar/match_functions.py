"""The `match` functions: whether a target expression fits the host."""

import re
from dataclasses import replace
from typing import Any

from orchestrator.matching import BadExpression, Expression, matches
from orchestrator.render.functions import controller_function
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.merging import copied, update


def _fits(scope: Scope, target: Expression, kind: str, name: str | None = None, delimiter: str = ":") -> bool:
    """Under another `name` there are no groups, so that nothing is told of another host."""
    if not scope.trusted and ("pcre" in kind or re.search("[EPJ].?@", str(target))):
        raise HostError("a host may not have a regular expression matched: one can take for ever")
    subject = scope.subject
    if name not in (None, subject.name):
        subject = replace(subject, name=str(name), groups=(), nodegroups={})
    try:
        return matches(target, subject, kind, delimiter)
    except BadExpression as error:
        raise HostError(str(error)) from None


@controller_function("match.compound", open_to_hosts=True)
def compound(scope: Scope, tgt: Expression, minion_id: str | None = None) -> bool:
    """Whether a compound expression matches this host, or would if it were called `minion_id`."""
    return _fits(scope, tgt, "compound", minion_id)


@controller_function("match.glob", open_to_hosts=True)
def glob(scope: Scope, tgt: str, minion_id: str | None = None) -> bool:
    """Whether a glob matches the host's name."""
    return _fits(scope, tgt, "glob", minion_id)


@controller_function("match.list", open_to_hosts=True)
def listed(scope: Scope, tgt: Expression, minion_id: str | None = None) -> bool:
    """Whether the host's name is in a list, or among names with commas between them."""
    return bool(tgt) and _fits(scope, tgt, "list", minion_id)


@controller_function("match.pcre", open_to_hosts=True)
def pcre(scope: Scope, tgt: str, minion_id: str | None = None) -> bool:
    """Whether a regular expression matches the start of the host's name."""
    return _fits(scope, tgt, "pcre", minion_id)


@controller_function("match.ipcidr", open_to_hosts=True)
def ipcidr(scope: Scope, tgt: str) -> bool:
    """Whether the host has this address, or one in this network."""
    return _fits(scope, tgt, "ipcidr")


@controller_function("match.grain", open_to_hosts=True)
def grain(scope: Scope, tgt: str, delimiter: str = ":") -> bool:
    """Whether the grains match `KEY:GLOB`."""
    return _fits(scope, tgt, "grain", None, delimiter)


@controller_function("match.grain_pcre", open_to_hosts=True)
def grain_pcre(scope: Scope, tgt: str, delimiter: str = ":") -> bool:
    """Whether the grains match `KEY:REGEX`."""
    return _fits(scope, tgt, "grain_pcre", None, delimiter)


@controller_function("match.pillar", open_to_hosts=True)
def pillar(scope: Scope, tgt: str, delimiter: str = ":") -> bool:
    """Whether the pillar matches `KEY:GLOB`."""
    return _fits(scope, tgt, "pillar", None, delimiter)


@controller_function("match.pillar_pcre", open_to_hosts=True)
def pillar_pcre(scope: Scope, tgt: str, delimiter: str = ":") -> bool:
    """Whether the pillar matches `KEY:REGEX`."""
    return _fits(scope, tgt, "pillar_pcre", None, delimiter)


@controller_function("match.filter_by", open_to_hosts=True)
def filter_by(
    scope: Scope,
    lookup: dict[str, Any],
    tgt_type: str = "compound",
    minion_id: str | None = None,
    merge: dict[str, Any] | None = None,
    merge_lists: bool = False,
    default: str = "default",
) -> Any:
    """The value of the first key of `lookup` that matches, with `merge` laid over it; or else the entry `default`."""
    for target, value in lookup.items():
        if target != default and _fits(scope, target, tgt_type, minion_id):
            if merge and not (isinstance(merge, dict) and isinstance(value, dict | None)):
                raise HostError("match.filter_by: `merge` and the chosen entry must both be mappings")
            return update(copied(value or {}), copied(merge), merge_lists) if merge else value
    return lookup.get(default)


@controller_function("match.search_by", open_to_hosts=True)
def search_by(
    scope: Scope, lookup: dict[str, list[str]], tgt_type: str = "compound", minion_id: str | None = None
) -> list[str] | None:
    """The keys of `lookup` with an expression that matches; None if there are none."""
    pairs = ((key, target) for key, targets in lookup.items() for target in as_list(targets))
    return [key for key, target in pairs if _fits(scope, target, tgt_type, minion_id)] or None
