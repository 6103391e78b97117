"""`orch shell`."""

import asyncio
import os
import posixpath
import re
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from orchestrator.cli.execute import add_fleet_options, settings_from, until_done
from orchestrator.cli.hosts import hosts_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import reports
from orchestrator.cli.run import add_command_options, environment_from
from orchestrator.errors import UsageError
from orchestrator.events import Event, RunFinished
from orchestrator.history.place import default_path
from orchestrator.inventory.select import select
from orchestrator.report import exit_codes
from orchestrator.run import scripts
from orchestrator.run.command import CommandJob
from orchestrator.run.fleet import Fleet
from orchestrator.transport.connector import KeepingConnector

_HELP = """Each line runs on every host, in a shell of its own. These are orch's:
  cd DIR               run later lines in that folder, if every host that answers has it
  :hosts [EXPRESSION]  list the hosts, or choose among those that the shell began with (`*` is all)
  :help                show this
  exit, Ctrl-D         leave
Ctrl-C stops the running command. A line that starts with a space is left out of the history."""
_EXAMPLES = f"""examples:
  orch shell -i hosts -t 'web*' --sudo
  orch shell -i hosts < commands.txt

{_HELP}"""
_HISTORY_LINES = 2000
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    add_command_options(parser)
    add_fleet_options(parser, scales=False)


class _Prompt:
    """Lines from a person, with editing and a private history, or from a pipe."""

    def __init__(self) -> None:
        self.interactive = sys.stdin.isatty()
        self._history = os.path.join(os.path.dirname(default_path()), "shell-history")
        if self.interactive:
            import readline

            readline.set_auto_history(False)
            readline.set_history_length(_HISTORY_LINES)
            with suppress(OSError):
                readline.read_history_file(self._history)

    def read(self, prompt: str) -> str | None:
        """None at the end."""
        if not self.interactive:
            return os.fsdecode(sys.stdin.buffer.readline()) or None
        try:
            if not sys.stdout.isatty():  # results alone go to standard output
                print(prompt, end="", file=sys.stderr, flush=True)
            line = input(prompt if sys.stdout.isatty() else "")
        except (KeyboardInterrupt, EOFError) as key:
            print(file=sys.stderr)
            return None if isinstance(key, EOFError) else ""
        if line[:1].strip():
            self._remember(line)
        return line

    def _remember(self, line: str) -> None:
        import readline

        readline.add_history(line)
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._history), 0o700, exist_ok=True)
            os.close(os.open(self._history, os.O_WRONLY | os.O_CREAT, 0o600))
            readline.append_history_file(1, self._history)


class _Shell:
    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._env, self._cwd = environment_from(arguments), arguments.cwd
        self._hosts, self._settings = settings_from(arguments, hosts_from(arguments))
        self._chosen = self._hosts.chosen
        self._connector = KeepingConnector(self._settings.login)
        self._loop = asyncio.new_event_loop()

    def converse(self) -> int:
        """The exit code is the last command's; from a pipe, that of the first that went wrong."""
        prompt, code = _Prompt(), exit_codes.OK
        while (line := self._next_line(prompt)) not in (None, "exit", "quit"):
            try:
                last = self._obey(line) if line else None
            except UsageError as error:
                print(f"orch: {error}", file=sys.stderr)
                last = exit_codes.USAGE
            if last is None:
                continue
            if last > 128 and not (prompt.interactive and last == 128 + signal.SIGINT):
                return last
            code = last if prompt.interactive else code or last
        return code

    def _next_line(self, prompt: _Prompt) -> str | None:
        who = self._chosen[0].name if len(self._chosen) == 1 else f"{len(self._chosen)} hosts"
        with self._tending_connections():
            line = prompt.read(f"{who}{f' {self._cwd}' if self._cwd else ''}> ")
        return line and line.strip()

    @contextmanager
    def _tending_connections(self) -> Iterator[None]:
        """Keepalives go on in another thread, while this one waits for a line."""
        thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()

    def _obey(self, line: str) -> int | None:
        """An exit code, if anything ran."""
        word, _, rest = line.partition(" ")
        if word == ":hosts":
            self._chosen = select(self._hosts.chosen, rest.strip()) if rest else self._chosen
            print(*(target.name for target in self._chosen), file=sys.stderr)
        elif word == ":help":
            print(_HELP, file=sys.stderr)
        elif re.match(r":\w", word):
            raise UsageError(f"there is no `{word}`; see :help")
        elif plain := re.fullmatch(r"""cd(?:\s+(?:([\w./~@+:,][\w./~@+:,-]*)|'([^']+)'|"([^"$`\\]+)"))?""", line):
            return self._change_folder(plain[1] or plain[2] or plain[3] or "~")
        elif not word.startswith("#"):
            return self._run(line, self._cwd).exit_code
        return None

    def _change_folder(self, folder: str) -> int:
        path = folder if folder.startswith("~") else posixpath.join(self._cwd or "", folder)
        path = "~/" + posixpath.normpath(path[2:]) if path.startswith("~/") else posixpath.normpath(path)
        finished = self._run("pwd", path)
        if finished.counts.get("ok") and not finished.counts.get("failed"):
            self._cwd = path
        return finished.exit_code

    def _run(self, command: str, cwd: str | None) -> RunFinished:
        script = scripts.for_command(command, self._env, cwd)
        job = CommandJob(command, script, most_output=self._arguments.max_output, env=self._env)
        ends: list[RunFinished] = []

        def tell(event: Event) -> None:
            if isinstance(event, RunFinished):
                ends.append(event)
            emit(event)

        with reports(self._arguments) as emit:
            fleet = Fleet(job, self._chosen, self._settings, tell, self._hosts.inventory, connector=self._connector)
            try:
                self._loop.run_until_complete(until_done(fleet))
            finally:
                for number in _SIGNALS:
                    self._loop.remove_signal_handler(number)
        return ends[0]

    def close(self) -> None:
        self._loop.run_until_complete(self._connector.release())
        self._loop.close()


def main(arguments: Namespace) -> int:
    with closing(_Shell(arguments)) as shell:
        return shell.converse()
