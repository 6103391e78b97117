"""`orch completion`. The script holds every word itself, so that a Tab starts no Python."""

import shlex
from argparse import Action, Namespace
from collections.abc import Iterator

from orchestrator.cli.commands import COMMANDS
from orchestrator.cli.parsers import all_parsers
from orchestrator.cli.parsing import Parser

_EXAMPLES = """examples:
  orch completion bash > ~/.local/share/bash-completion/completions/orch
  orch completion zsh > ~/.orch.zsh       and in ~/.zshrc, after compinit: source ~/.orch.zsh
  orch completion fish > ~/.config/fish/completions/orch.fish"""

_BASH = """_orch() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} words= options=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[2]}} " in
{cases}
  esac
  [[ $COMP_CWORD == 1 ]] && words={commands}
  [[ $word == -* ]] && words=$options
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _orch orch"""


def _joined(words: object) -> str:
    assert isinstance(words, dict | list | tuple)
    return shlex.quote(" ".join(map(str, words)))


def _first_words(parser: Parser) -> list[str]:
    return [str(choice) for action in parser.positionals[:1] for choice in action.choices or ()]


def _actions(parser: Parser) -> list[Action]:
    return list(dict.fromkeys(parser.options.values()))


def _verbs(parsers: list[Parser]) -> dict[str, list[str]]:
    verbs: dict[str, list[str]] = {}
    for _, command, *verb in (parser.prog.split() for parser in parsers):
        if verb:
            verbs.setdefault(command, []).extend(verb)
    return verbs


def _bash(parsers: list[Parser]) -> str:
    cases = []
    for parser in parsers:
        values = "".join(
            f" {'|'.join(action.option_strings)}) words={_joined(list(action.choices or ()))};;"
            for action in _actions(parser)
            if action.nargs != 0
        )
        options = _joined([f"--{name}" for name in parser.options])
        cases.append(
            f'    "{parser.prog.removeprefix("orch ")} "*) options={options}\n'
            f"      case $before in{values} *) words={_joined(_first_words(parser))};; esac;;"
        )
    cases += [f'    "{command} "*) words={_joined(verbs)};;' for command, verbs in _verbs(parsers).items()]
    return _BASH.format(cases="\n".join(cases), commands=_joined(COMMANDS))


def _fish(parsers: list[Parser]) -> Iterator[str]:
    for name, job in COMMANDS.items():
        yield f"complete -c orch -f -n __fish_use_subcommand -a {name} -d {shlex.quote(job)}"
    for command, verbs in _verbs(parsers).items():
        when = f"__fish_seen_subcommand_from {command}; and not __fish_seen_subcommand_from {' '.join(verbs)}"
        yield f"complete -c orch -f -n '{when}' -a {_joined(verbs)}"
    for parser in parsers:
        when = "; and ".join(f"__fish_seen_subcommand_from {name}" for name in parser.prog.split()[1:])
        if words := _first_words(parser):
            yield f"complete -c orch -f -n '{when}' -a {_joined(words)}"
        for action in _actions(parser):
            names = " ".join(f"-l {name[2:]}" if name[1] == "-" else f"-o {name[1:]}" for name in action.option_strings)
            value = f" -x -a {_joined(list(action.choices))}" if action.choices else " -r" * (action.nargs != 0)
            words_of_help = shlex.quote((action.help or "") % vars(action))
            yield f"complete -c orch -n '{when}' {names}{value} -d {words_of_help}"


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def main(arguments: Namespace) -> int:
    parsers = list(all_parsers())
    if arguments.shell == "zsh":
        print("autoload -U +X bashcompinit && bashcompinit")
    print("\n".join(_fish(parsers)) if arguments.shell == "fish" else _bash(parsers))
    return 0
