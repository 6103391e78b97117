"""The two handles on a host. A state plans with a Reader; only the engine hands out a Writer."""

import os
import time

from thin_runtime.common import registry
from thin_runtime.common.binding import call_function, suggestion
from thin_runtime.common.data import HostData
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.frames import NOTE
from thin_runtime.host.files import FileReader, FileWriter
from thin_runtime.host.processes import Completed, Launch, which

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping, Sequence, TypeVar

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.common.plans import Effects
    from thin_runtime.host.context import RunContext
    from thin_runtime.host.sources import Sources

    T = TypeVar("T")

_PLAIN_LOCALE = {"LC_ALL": "C", "LANGUAGE": "C"}


class Reader(HostData):
    """Looks at the host on behalf of one state (`chunk`), or of a function that was called by itself.

    `pending` holds the effects of earlier changes that were not applied. It is empty for a state that will be.
    `escalate` gives the Writer for a writing function that a guard, slot or template calls; it is None when
    nothing may be written.
    """

    def __init__(
        self,
        context: "RunContext",
        chunk: "Chunk | None" = None,
        pending: "Effects | None" = None,
        deadline: "float | None" = None,
        escalate: "Callable[[], Writer] | None" = None,
    ) -> None:
        self.context = context
        self.chunk = chunk
        self.arguments = chunk.arguments if chunk else {}  # the engine fills their slots
        self.runas: "str | None" = None  # whom tools run as, for a state that does not take `runas` itself
        self.pending: "Effects" = {} if pending is None else pending
        self.deadline = deadline
        self.files = FileReader(pending)
        self.retcode = 0  # a function sets this when it ran a command that failed
        self._escalate = escalate

    @property
    def grains(self) -> "dict[str, Any]":
        return self.context.grains

    @property
    def opts(self) -> "dict[str, Any]":
        return self.context.opts

    @property
    def pillar(self) -> "dict[str, Any]":
        if self.context.pillar is None:
            self.context.pillar = self.ask("pillar")
        return self.context.pillar

    @property
    def may_write(self) -> bool:
        """For the tree's own Python, which expects `__opts__["test"]`. A built-in state has no use for it."""
        return self._escalate is not None

    @property
    def sources(self) -> "Sources":
        from thin_runtime.host.sources import Sources

        return Sources(self)

    def ask(self, request: str, **body: "Any") -> "Any":
        """Have the controller do something, such as render a template or parse YAML."""
        return self.context.channel.ask(request, **body)

    def fact(self, load: "Callable[[Reader], T]", files: "Sequence[str]" = ()) -> "T":
        """`load(self)`, read again only after a change or a command, and then only if one of `files` differs."""
        value: "T" = self.context.facts.get(load, lambda: load(self), files)
        return value

    def kept(self, make: "Callable[[], T]") -> "T":
        """The one value of `make()` that lasts for the whole run."""
        if make not in self.context.kept:
            self.context.kept[make] = make()
        value: "T" = self.context.kept[make]
        return value

    def which(self, program: str) -> "str | None":
        return which(program, self.context.environment["PATH"])

    def sleep(self, seconds: float) -> None:
        if self.deadline is not None and time.monotonic() + seconds > self.deadline:
            self.context.processes.sleep(self.deadline - time.monotonic())
            raise HostError("the state ran out of time")
        self.context.processes.sleep(seconds)

    def launch(
        self,
        argv: "Sequence[str]",
        cwd: "str | None" = None,
        env: "Mapping[str, str] | None" = None,
        user: "str | int | None" = None,
        group: "str | int | None" = None,
        umask: "int | None" = None,
    ) -> Launch:
        """How to start a program, as `user` if one is named. `env` is laid over the run's environment."""
        variables, identity = self.context.environment, None
        if user is not None or group is not None:
            identity, theirs = _identity(user, group)
            variables = {**variables, **theirs}
        return Launch(argv, {**variables, **env} if env else variables, cwd, identity, umask)

    def run(
        self,
        argv: "Sequence[str]",
        input: bytes = b"",
        cwd: "str | None" = None,
        env: "Mapping[str, str] | None" = None,
        user: "str | int | None" = None,
        timeout: "float | None" = None,
    ) -> Completed:
        """Run a tool that only looks, in the C locale so that its output can be parsed."""
        return self.context.processes.run(self._tool(argv, cwd, env, user), input, self._deadline_for(timeout))

    def _tool(
        self, argv: "Sequence[str]", cwd: "str | None", env: "Mapping[str, str] | None", user: "str | int | None"
    ) -> Launch:
        umask = self.arguments.get("umask")
        variables = {**_PLAIN_LOCALE, **(env or {})}
        user = self.runas if user is None else user
        return self.launch(argv, cwd, variables, user, umask=None if umask is None else int(str(umask), 8))

    def run_opaque(
        self, launch: Launch, input: bytes = b"", timeout: "float | None" = None, merge_stderr: bool = False
    ) -> Completed:
        """Run a user's own command, which may change anything."""
        try:
            return self.context.processes.run(
                launch, input, self._deadline_for(timeout), merge_stderr, on_output=self._output_listener()
            )
        finally:
            self.context.facts.outdate()

    def _output_listener(self) -> "Callable[[int, bytes], None] | None":
        return None

    def _deadline_for(self, timeout: "float | None") -> "float | None":
        if not timeout:
            return self.deadline
        return min(time.monotonic() + timeout, self.deadline or float("inf"))

    def find(self, kind: str, name: str) -> "registry.Entry | None":
        """A state, watcher or function. The tree's own come before the built-in ones."""
        tree_entry = self.context.tree_entry
        return (tree_entry and tree_entry(kind, name)) or registry.find(kind, name)

    def call(self, name: str, args: "Sequence[Any]" = (), kwargs: "Mapping[str, Any] | None" = None) -> "Any":
        """Call an execution function by its Salt name."""
        entry = self.find("function", name)
        if entry is None:
            if name in self.context.opts.get("controller_functions", ()):
                return self.ask("call", name=name, args=args, kwargs=kwargs or {})
            raise HostError(f"there is no function {name}{suggestion(name, registry.INDEX['function'])}")
        host = self._writer_for(name) if entry.effect == registry.WRITES else self
        try:
            return call_function(name, entry, host, args, kwargs or {})
        finally:
            self.retcode = host.retcode or self.retcode
            if entry.effect == registry.WRITES:
                self.context.facts.outdate()

    def _writer_for(self, function: str) -> "Writer":
        if self._escalate is None:
            raise HostError(f"{function} would change the host, and this run or state may not")
        return self._escalate()


class Writer(Reader):
    """Changes the host."""

    files: FileWriter

    def __init__(self, context: "RunContext", chunk: "Chunk | None" = None, deadline: "float | None" = None) -> None:
        super().__init__(context, chunk, None, deadline, lambda: self)
        self.files = FileWriter()

    def change(
        self,
        argv: "Sequence[str]",
        input: bytes = b"",
        cwd: "str | None" = None,
        env: "Mapping[str, str] | None" = None,
        user: "str | int | None" = None,
        timeout: "float | None" = None,
        transaction: bool = False,
    ) -> Completed:
        """Run a tool that changes the host. A `transaction` is left to finish when the run is stopped."""
        launch = self._tool(argv, cwd, env, user)
        try:
            return self.context.processes.run(launch, input, self._deadline_for(timeout), transaction=transaction)
        finally:
            self.context.facts.outdate()

    def _output_listener(self) -> "Callable[[int, bytes], None] | None":
        hidden = any(map(self.arguments.get, ("hide_output", "no_log")))
        if hidden or self.arguments.get("output_loglevel") == "quiet" or not self.opts.get("stream"):
            return None
        return lambda stream, data: self.context.channel.send(NOTE, 0, "output", (stream, data))


def _identity(
    user: "str | int | None", group: "str | int | None"
) -> "tuple[tuple[int, int, list[int]] | None, dict[str, str]]":
    """The IDs to take on (None if they are ours already), and the variables that go with them."""
    import grp
    import pwd

    try:
        account = pwd.getpwnam(user) if isinstance(user, str) else pwd.getpwuid(os.geteuid() if user is None else user)
    except KeyError:
        raise Missing(f"the user {user} does not exist") from None
    try:
        gid = grp.getgrnam(group).gr_gid if isinstance(group, str) else account.pw_gid if group is None else group
    except KeyError:
        raise Missing(f"the group {group} does not exist") from None
    name = account.pw_name
    variables = {"HOME": account.pw_dir, "USER": name, "LOGNAME": name, "SHELL": account.pw_shell}
    if (account.pw_uid, gid) == (os.geteuid(), os.getegid()):
        return None, variables
    return (account.pw_uid, gid, os.getgrouplist(name, account.pw_gid)), variables
