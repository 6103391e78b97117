"""From an orchestration file's low state to jobs and their hosts. The signatures here are the steps' schema."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.compiler.compile import Selection
from orchestrator.compiler.gather import read_exclusion
from orchestrator.compiler.lowstate import Chunk
from orchestrator.errors import Problem, TreeError, UsageError
from orchestrator.inventory.select import select
from orchestrator.inventory.target import Target
from orchestrator.run.apply import ApplyJob
from orchestrator.run.call import CallJob
from orchestrator.run.settings import Share
from thin_runtime.common.binding import as_list, suggestion
from thin_runtime.common.merging import merged

_OF_THE_ENGINE = {"name", "order", "failhard", "retry", "parallel"}
_WITHOUT_EFFECT = {"ssh", "roster", "concurrent", "fire_event", "orchestration_jid"}
_QUEUE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Step:
    """`job` is None for a `test` state, which needs no host."""

    chunk: Chunk
    job: ApplyJob | CallJob | None = None
    targets: tuple[Target, ...] = ()
    batch: Share | None = None
    timeout: float | None = None
    allow_fail: int = 0
    may_fail: tuple[str, ...] = ()


def _words(value: Any) -> list[str]:
    return [word.strip() for item in as_list(value) for word in str(item).split(",")]


def _state(
    base: ApplyJob,
    name: str,
    sls: Any = None,
    highstate: bool = False,
    pillar: dict[str, Any] | None = None,
    saltenv: str | None = None,
    pillarenv: str | None = None,
    exclude: Any = None,
    test: bool = False,
    queue: bool = False,
) -> ApplyJob:
    if bool(sls) == bool(highstate):
        raise ValueError("salt.state needs either `sls` or `highstate: true`")
    if not isinstance(pillar, dict | None):
        raise ValueError("`pillar` must be a mapping")
    exclusions = [read_exclusion(item) for item in (_words(exclude) if isinstance(exclude, str) else as_list(exclude))]
    if None in exclusions:
        raise ValueError("`exclude` is a list of `sls: NAME` and `id: ID`")
    tree = replace(
        base.tree,
        overrides=merged(dict(base.tree.overrides), pillar or {}),
        saltenv=saltenv or base.tree.saltenv,
        options={**base.tree.options, **({"pillarenv": pillarenv} if pillarenv else {})},
    )
    selection = Selection(tuple(_words(sls)), exclude=tuple(filter(None, exclusions)))
    return ApplyJob(tree, selection, base.dry or bool(test), base.wait_lock or _QUEUE_SECONDS * bool(queue))


def _function(base: ApplyJob, name: str, arg: Any = None, kwarg: dict[str, Any] | None = None) -> CallJob:
    if not isinstance(kwarg, dict | None):
        raise ValueError("`kwarg` must be a mapping")
    return CallJob(name, tuple(arg.split() if isinstance(arg, str) else as_list(arg)), kwarg or {}, base.tree, base.dry)


def _aimed(
    step: Step,
    hosts: Sequence[Target],
    tgt: Any,
    tgt_type: str = "compound",
    batch: Any = None,
    timeout: float | None = None,
    allow_fail: int = 0,
    fail_minions: Any = None,
    expect_minions: bool = True,
) -> Step:
    assert step.job is not None
    nodegroups = step.job.tree.options.get("nodegroups")
    try:
        targets = select(hosts, ",".join(map(str, as_list(tgt))), tgt_type, nodegroups)
    except UsageError as error:
        if expect_minions:
            raise ValueError(f"{error}; `expect_minions: false` would allow that") from None
        targets = ()
    share = None if batch is None else Share.parse(str(batch))
    limit = None if timeout is None else float(timeout)
    return Step(step.chunk, step.job, targets, share, limit, int(allow_fail), tuple(_words(fail_minions)))


_JOBS: dict[str, Callable[..., ApplyJob | CallJob]] = {"salt.state": _state, "salt.function": _function}


def _parameters(function: Callable[..., Any], skip: int) -> list[str]:
    return list(inspect.signature(function).parameters)[skip:]


def _step(chunk: Chunk, base: ApplyJob, hosts: Sequence[Target]) -> Step:
    arguments = chunk.arguments
    local = chunk.function.startswith("test.")
    if chunk.function not in _JOBS and not local:
        raise ValueError(f"a step is salt.state, salt.function or a test state, not {chunk.function}")
    if "listen" in chunk.links or {"onlyif", "unless", "creates", "check_cmd"} & set(arguments):
        raise ValueError("a step takes no guard and no `listen`; use a salt.function step with `onchanges` or `onfail`")
    if local:
        return Step(chunk)
    own, aim = _parameters(_JOBS[chunk.function], 1), _parameters(_aimed, 2)
    for key in arguments.keys() - {*own, *aim} - _OF_THE_ENGINE - _WITHOUT_EFFECT:
        words = f"orch's {chunk.function} has no argument `{key}`{suggestion(key, [*own, *aim])}"
        raise TreeError(chunk.written[key].origin.problem(words))
    if "tgt" not in arguments:
        raise ValueError(f"{chunk.function} needs `tgt`")
    job = _JOBS[chunk.function](
        replace(base, dry=base.dry or chunk.noop), **{k: arguments[k] for k in own if k in arguments}
    )
    return _aimed(Step(chunk, job), hosts, **{key: arguments[key] for key in aim if key in arguments})


def steps_of(chunks: Sequence[Chunk], base: ApplyJob, hosts: Sequence[Target]) -> list[Step]:
    """Raises TreeError with every step's mistakes, before any step has run."""
    steps: list[Step] = []
    problems: list[Problem] = []
    for chunk in chunks:
        try:
            steps.append(_step(chunk, base, hosts))
        except (TypeError, ValueError) as error:
            problems.append(chunk.origin.problem(str(error)))
        except TreeError as error:
            problems += error.problems
    if problems:
        raise TreeError(problems)
    return steps
