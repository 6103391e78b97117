"""Starting programs, each in a process group of its own, and ending them when the run is stopped.

`subprocess` is not used: importing it takes longer than a converged run.
"""

import os
import select
import time

from thin_runtime.common.errors import Cancelled, HostError, Missing, describe
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Mapping, NoReturn, Sequence

    OnOutput = Callable[[int, bytes], None]

SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGXFSZ = 2, 9, 13, 15, 25
_IGNORED_BY_US = (SIGPIPE, SIGXFSZ)
GRACE_SECONDS = 2
LARGEST_OUTPUT = 60 << 20  # of each stream; two of them fit in a frame


class Completed:
    def __init__(self, argv: "Sequence[str]", pid: int, retcode: int, stdout: bytes, stderr: bytes) -> None:
        self.argv = argv
        self.pid = pid
        self.retcode = retcode
        self.stdout = stdout
        self.stderr = stderr
        self.timed_out = False

    @property
    def ok(self) -> bool:
        return self.retcode == 0

    @property
    def out(self) -> str:
        return to_text(self.stdout).rstrip()

    @property
    def err(self) -> str:
        return to_text(self.stderr).rstrip()

    def check(self) -> "Completed":
        """Fail with the tool's own words unless it succeeded."""
        if self.ok:
            return self
        ending = "ran out of time" if self.timed_out else f"exited with {self.retcode}"
        raise HostError(f"{os.path.basename(self.argv[0])} {ending}: {(self.err or self.out)[-4000:]}")


class Launch:
    """How to start a program. `env` is its whole environment."""

    def __init__(
        self,
        argv: "Sequence[str]",
        env: "Mapping[str, str]",
        cwd: "str | None" = None,
        identity: "tuple[int, int, list[int]] | None" = None,
        umask: "int | None" = None,
    ) -> None:
        self.argv = argv
        self.env = env
        self.cwd = cwd
        self.identity = identity  # user, group, and further groups
        self.umask = umask

    def start(self, streams: "Sequence[int]") -> int:
        named = self.argv[0]
        program = named if "/" in named else which(named, self.env.get("PATH", os.defpath))
        if program is None:
            raise Missing(f"the program {named} is not installed")
        argv = [to_bytes(word) for word in self.argv]
        env = {to_bytes(name): to_bytes(value) for name, value in self.env.items()}
        if self.cwd is None and self.identity is None and self.umask is None and hasattr(os, "posix_spawn"):
            actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
            try:
                return os.posix_spawn(
                    to_bytes(program), argv, env, file_actions=actions, setsid=True, setsigdef=_IGNORED_BY_US
                )
            except NotImplementedError:
                pass  # a C library from before 2017
        return self._fork(to_bytes(program), argv, env, streams)

    def _fork(self, program: bytes, argv: "list[bytes]", env: "dict[bytes, bytes]", streams: "Sequence[int]") -> int:
        from _signal import SIG_DFL, signal  # type: ignore[import-not-found]

        complaints, complain = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                for number in _IGNORED_BY_US:
                    signal(number, SIG_DFL)
                self._become(program, argv, env, streams)
            except BaseException as error:
                os.write(complain, to_bytes(describe(error)))
            finally:
                os._exit(127)
        os.close(complain)
        with open(complaints, "rb") as pipe:
            complaint = pipe.read()
        if complaint:
            os.waitpid(pid, 0)
            raise HostError(f"could not start {self.argv[0]}: {to_text(complaint)}")
        return pid

    def _become(
        self, program: bytes, argv: "list[bytes]", env: "dict[bytes, bytes]", streams: "Sequence[int]"
    ) -> "NoReturn":
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        if self.identity is not None:
            os.setgroups(self.identity[2])
            os.setgid(self.identity[1])
            os.setuid(self.identity[0])
        if self.cwd is not None:
            os.chdir(to_bytes(self.cwd))
        if self.umask is not None:
            os.umask(self.umask)
        os.execve(program, argv, env)


def which(name: str, search_path: str) -> "str | None":
    for path in [name] if "/" in name else [f"{folder}/{name}" for folder in search_path.split(":") if folder]:
        if os.access(to_bytes(path), os.X_OK) and os.path.isfile(to_bytes(path)):
            return path
    return None


def _signal_group(pid: int, number: int) -> bool:
    try:
        os.killpg(pid, number)
    except OSError:
        return False
    return True


class _Child:
    """A running program, and our ends of its three pipes."""

    def __init__(self, launch: Launch, data: bytes, merge_stderr: bool, on_output: "OnOutput | None") -> None:
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._open = {feed: 0, out: 1, err: 2}
        try:
            self.pid = launch.start([stdin, stdout, stdout if merge_stderr else stderr])
        except BaseException:
            self.close()
            raise
        finally:
            for theirs in (stdin, stdout, stderr):
                os.close(theirs)
        self.output = {1: bytearray(), 2: bytearray()}
        self.retcode: "int | None" = None
        self._unsent = memoryview(data)
        self._on_output = on_output
        self._nap = 0.0001
        self._poller = select.poll()
        os.set_blocking(feed, False)
        for ours, number in self._open.items():
            self._poller.register(ours, select.POLLIN if number else select.POLLOUT)

    def attend(self) -> None:
        """Move data for a moment. The exit counts, not the end of output: a daemon may inherit the pipes."""
        if self._open:
            self._move(50)
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if pid:
            self.retcode = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            for _ in range(32):  # more than a pipe holds
                if not self._open or not self._move(0):
                    break
        elif not self._open:
            time.sleep(self._nap)
            self._nap = min(self._nap * 2, 0.05)

    def _move(self, milliseconds: int) -> bool:
        ready = self._poller.poll(milliseconds)
        for pipe, _ in ready:
            if not (self._read(pipe) if self._open[pipe] else self._feed(pipe)):
                self._poller.unregister(pipe)
                del self._open[pipe]
                os.close(pipe)
        return bool(ready)

    def _feed(self, pipe: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(pipe, self._unsent) :]
        except BrokenPipeError:
            return False
        return bool(self._unsent)

    def _read(self, pipe: int) -> bool:
        data, number = os.read(pipe, 1 << 16), self._open[pipe]
        kept = self.output[number]
        if len(kept) <= LARGEST_OUTPUT:
            kept += data
            if len(kept) > LARGEST_OUTPUT:
                kept += b"\n[orch dropped the output past %d MB]" % (LARGEST_OUTPUT >> 20)
        if data and self._on_output:
            self._on_output(number, data)
        return bool(data)

    def end(self) -> None:
        """End the whole group, politely at first."""
        _signal_group(self.pid, SIGTERM)
        patience = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < patience and (self.retcode is None or _signal_group(self.pid, 0)):
            if self.retcode is None:
                self.attend()
            else:
                time.sleep(0.01)
        _signal_group(self.pid, SIGKILL)
        while self.retcode is None and time.monotonic() < patience + GRACE_SECONDS:
            self.attend()

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[0])


class Processes:
    """Every program of one run. Once `stopping` is set none starts, and all but transactions are ended."""

    def __init__(self) -> None:
        self.stopping = False
        self.transactions: "set[int]" = set()

    def run(
        self,
        launch: Launch,
        data: bytes = b"",
        deadline: "float | None" = None,
        merge_stderr: bool = False,
        transaction: bool = False,
        on_output: "OnOutput | None" = None,
    ) -> Completed:
        self.stop_if_asked()
        child = _Child(launch, data, merge_stderr, on_output)
        if transaction:
            self.transactions.add(child.pid)
        try:
            while child.retcode is None and (transaction or not self._is_over(deadline)):
                child.attend()
            cut_short = child.retcode is None
            if cut_short:
                child.end()
                self.stop_if_asked()
        finally:
            child.close()
            self.transactions.discard(child.pid)
        retcode = (child.retcode or -SIGTERM) if cut_short else child.retcode or 0
        done = Completed(launch.argv, child.pid, retcode, bytes(child.output[1]), bytes(child.output[2]))
        done.timed_out = cut_short
        return done

    def detach(self, launch: Launch) -> int:
        """Start a program that outlives the run."""
        self.stop_if_asked()
        with open(os.devnull, "r+b", 0) as nothing:
            return launch.start([nothing.fileno()] * 3)

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._is_over(until):
            time.sleep(max(0, min(0.05, until - time.monotonic())))
        self.stop_if_asked()

    def stop_if_asked(self) -> None:
        if self.stopping:
            raise Cancelled

    def _is_over(self, deadline: "float | None") -> bool:
        return self.stopping or (deadline is not None and time.monotonic() > deadline)
