"""What the controller can ask of the runtime."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import request
from thin_runtime.grains.collect import collect
from thin_runtime.host.access import Reader, Writer
from thin_runtime.host.records import Lock, read_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.context import RunContext


@request("hello")
def hello(
    context: "RunContext",
    opts: "dict[str, Any]",
    grains: "dict[str, Any]",
    may_write: bool,
    lock: "tuple[str, float] | None",
    tree_python: "dict[str, bytes]",
) -> "dict[str, Any]":
    """Set up the run, take the lock if a holder and a time to wait are given, and answer with the grains."""
    context.opts, context.given_grains, context.may_write = opts, grains, may_write
    host = Reader(context)
    if lock is not None:
        if opts.get("state_dir") and context.state_dir is None:
            raise HostError(f"the state folder {opts['state_dir']} must be writable, and by its owner alone")
        refusal = host.kept(Lock).take(context, *lock)
        if refusal:
            return {"locked": refusal}
    if tree_python:
        from thin_runtime.compat.loader import install

        install(host, tree_python)
    context.grains = found = collect(host)
    return {"grains": found.known(), "hold": None if lock else read_record(context.state_dir, "hold")}


@request("call")
def call(
    context: "RunContext", name: str, args: "list[Any]", kwargs: "dict[str, Any]", position: "int | None" = None
) -> "dict[str, Any]":
    """Call a function, for `orch call` or a template. `position` is that of the state whose template it is."""
    chunk = None if position is None else context.chunks[position]
    may_write = context.may_write and not (chunk and chunk.noop)
    host = Reader(context, chunk, escalate=(lambda: Writer(context, chunk)) if may_write else None)
    return {"value": host.call(name, args, kwargs), "retcode": host.retcode}


@request("apply")
def apply(context: "RunContext", **low_state: "Any") -> "dict[str, Any]":
    from thin_runtime.engine.run import Run

    try:
        return Run(context, **low_state).execute()
    finally:
        if not context.processes.stopping and context.rebooting is None:
            Reader(context).kept(Lock).release()  # before the reply, after which the next apply may come at once
