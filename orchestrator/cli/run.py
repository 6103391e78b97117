"""`orch run`."""

import os
import shlex
import stat
from argparse import REMAINDER, Namespace
from contextlib import suppress

from orchestrator.cli.execute import add_fleet_options, execute
from orchestrator.cli.parsing import Parser
from orchestrator.cli.sizes import size
from orchestrator.errors import UsageError
from orchestrator.run import scripts
from orchestrator.run.command import MOST_OUTPUT, CommandJob, Input

_EXAMPLES = """examples:
  orch run -i hosts uptime
  orch run -i hosts -t 'web*' 'df -h | grep /srv'      one word: the host's shell reads it
  orch run -i hosts --sudo rm '/srv/my file'           several words: each is passed as it is
  orch run -i hosts --script upgrade.sh -- --dry-run
  orch run -i hosts --stdin --env PGPASSWORD psql app < report.sql

Options end at the command's first word."""
_MOST_PIPED = 256 << 20


def add_command_options(parser: Parser) -> None:
    """For `run` and `shell`."""
    add = parser.add_argument_group("commands").add_argument
    add("--env", action="append", default=[], metavar="NAME[=VALUE]", help="set a variable; a bare NAME passes yours")
    add("--cwd", metavar="DIR", help="the folder to run in")
    add("--max-output", type=size, default=MOST_OUTPUT, metavar="SIZE", help="stop a command that prints more (256M)")


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("command", nargs=REMAINDER, metavar="COMMAND", help="the command, or the script's arguments")
    parser.add_argument("--script", metavar="FILE", help="run this local file, with the interpreter of its #! line")
    parser.add_argument("--stdin", action="store_true", help="give standard input to the command on every host")
    add_command_options(parser)
    add_fleet_options(parser)


def environment_from(arguments: Namespace) -> dict[str, str]:
    variables = {}
    for word in arguments.env:
        name, equals, value = word.partition("=")
        if not (name.isidentifier() and name.isascii()):
            raise UsageError(f"--env: `{name}` is not a variable's name")
        if not equals and name not in os.environ:
            raise UsageError(f"--env: {name} is not set here; give it a value with {name}=VALUE")
        variables[name] = value if equals else os.environ[name]
    return variables


def _standard_input() -> Input:
    """A file is read again for each host. Anything else is kept in memory: it may hold secrets."""
    with suppress(OSError):
        status, path = os.fstat(0), os.path.realpath("/dev/stdin")
        if stat.S_ISREG(status.st_mode) and status.st_size and os.path.samestat(status, os.stat(path)):
            open(path, "rb").close()
            return Input(path=path, start=os.lseek(0, 0, os.SEEK_CUR), end=status.st_size)
    pieces, room = [], _MOST_PIPED
    try:
        while room >= 0 and (piece := os.read(0, 1 << 20)):
            pieces.append(piece)
            room -= len(piece)
    except OSError as error:
        raise UsageError(f"--stdin: {error.strerror}") from None
    if room < 0:
        raise UsageError("--stdin takes 256 MiB from a pipe; redirect it from a file, which may have any size")
    return Input(b"".join(pieces))


def main(arguments: Namespace) -> int:
    words = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    env = environment_from(arguments)
    if arguments.script:
        command = shlex.join([os.path.basename(arguments.script), *words])
        script = scripts.for_file(arguments.script, words, env, arguments.cwd)
    elif words:
        command = words[0] if len(words) == 1 else shlex.join(words)
        script = scripts.for_command(command, env, arguments.cwd)
    else:
        raise UsageError("name a command to run, or a file with --script")
    given = _standard_input() if arguments.stdin else None
    return execute(arguments, CommandJob(command, script, given, arguments.max_output, env))
