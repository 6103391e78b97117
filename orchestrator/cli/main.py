"""The `orch` command."""

import gc
import os
import sys
from importlib import import_module

from orchestrator import __version__
from orchestrator.cli.commands import COMMANDS, module_name

_EXAMPLES = """
examples:
  orch run -i hosts uptime
  orch apply -i hosts --test
  orch apply -i hosts -t 'web*' nginx
"""


def _overview(prog: str, choices: dict[str, str]) -> str:
    rows = "".join(f"  {name:12} {job}\n" for name, job in choices.items())
    more = _EXAMPLES if choices is COMMANDS else ""
    return f"usage: {prog} COMMAND [OPTION...]\n\ncommands:\n{rows}{more}\n`{prog} COMMAND --help` tells more."


def _chosen(words: list[str], choices: dict[str, str]) -> str | None:
    """Options may stand before the command."""
    if words and not words[0].startswith("-"):
        return words[0] if words[0] in choices else None
    return next((word for word in words if word in choices), None)


def _without_command(prog: str, words: list[str], choices: dict[str, str]) -> int:
    if "--version" in words:
        print(f"orch {__version__}")
        return 0
    if {"-h", "--help", "help"} & set(words):
        print(_overview(prog, choices))
        return 0
    from orchestrator.report.exit_codes import USAGE
    from thin_runtime.common.binding import suggestion

    named = bool(words) and not words[0].startswith("-")
    complaint = f"{prog}: there is no command `{words[0]}`{suggestion(words[0], choices)}" if named else ""
    print(complaint or _overview(prog, choices), file=sys.stderr)
    return USAGE


def _dispatch(words: list[str], names: tuple[str, ...] = (), choices: dict[str, str] = COMMANDS) -> int:
    name = _chosen(words, choices)
    if name is None:
        return _without_command(" ".join(["orch", *names]), words, choices)
    words.remove(name)
    command = import_module(module_name(*names, name))
    if hasattr(command, "VERBS"):
        return _dispatch(words, (*names, name), command.VERBS)
    from orchestrator.cli.parsing import Parser

    parser = Parser(" ".join(["orch", *names, name]), choices[name])
    command.configure(parser)
    code: int = command.main(parser.read(words))
    return code


def main(words: list[str]) -> int:
    try:
        return _dispatch(list(words))
    except SystemExit as early:  # after --help, or with nothing to do
        return early.code if isinstance(early.code, int) else 0
    except (Exception, KeyboardInterrupt) as error:
        from orchestrator.cli.failure import reported

        return reported(error)


def run() -> None:
    # Most of what a run allocates lives to its end, and the collector would search it again and again.
    gc.set_threshold(500_000, 20, 100)
    as_salt_ssh = os.path.basename(sys.argv[0]) == "salt-ssh"  # through a link
    code = main(["salt-ssh"] * as_salt_ssh + sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):  # as after `| head`
            pass
    os._exit(code)  # everything is closed, and taking the interpreter apart takes longer than a login
