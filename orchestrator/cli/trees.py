"""The options that name a state tree and its pillar, and choose states from it."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from orchestrator.cli.pairs import nested, salt_options
from orchestrator.cli.parsing import Parser
from orchestrator.compiler.compile import Selection
from orchestrator.errors import UsageError
from orchestrator.fileserver.spec import Roots, TreeSpec, pillar_beside


def add_tree_options(parser: Parser) -> None:
    add = parser.add_argument_group("tree").add_argument
    add("--states", action="append", metavar="[ENV=]DIR", help="a root of states; the first wins (./states)")
    add("--pillar", action="append", metavar="[ENV=]DIR", help="a root of pillar (`pillar` beside the states)")
    add("--set", action="append", metavar="KEY=VALUE", help="override pillar; a:b=c nests, and the value is YAML")
    add("--saltenv", metavar="NAME", help="the one environment to use")
    add("--option", action="append", metavar="KEY=VALUE", help="one of Salt's settings, such as nodegroups")


def add_selection_options(parser: Parser) -> None:
    parser.add_argument("sls", nargs="*", metavar="SLS", help="default: what the top file assigns")
    add = parser.add_argument_group("states").add_argument
    add("--only", action="append", metavar="ID", help="only this state, with its requisites")
    add(
        "--exclude",
        action="append",
        metavar="SLS_GLOB|ID",
        help="leave out an SLS or a state; `sls:` or `id:` may lead",
    )
    add("--noop", action="append", metavar="SLS_GLOB", help="only report what these SLS files would do")


def _roots(option: str, words: Sequence[str], saltenv: str) -> Roots:
    roots: dict[str, tuple[Path, ...]] = {}
    for word in words:
        name, equals, rest = word.partition("=")
        name, folder = (name, Path(rest)) if equals and not Path(word).exists() else (saltenv, Path(word))
        if not folder.expanduser().is_dir():
            raise UsageError(f"{option}: there is no folder {folder}")
        roots[name] = (*roots.get(name, ()), folder.expanduser())
    return roots


def tree_from(arguments: Namespace, needs_states: bool = True) -> TreeSpec:
    saltenv = arguments.saltenv or "base"
    default = ["states"] if needs_states or Path("states").is_dir() else []
    states = _roots("--states", arguments.states or default, saltenv)
    if states and arguments.saltenv and saltenv not in states:
        raise UsageError(f"--saltenv: there is no environment `{saltenv}`; there are {', '.join(states)}")
    first = next(iter(states.values()))[0] if states else Path("states")
    pillar = _roots("--pillar", arguments.pillar or list(map(str, pillar_beside(first))), "base")
    options = salt_options(arguments)
    return TreeSpec(states, pillar, nested("--set", arguments.set), arguments.saltenv, options)


def selection_from(arguments: Namespace) -> Selection:
    names = [name for word in arguments.sls for name in word.split(",") if name]
    for word in arguments.sls:
        if "=" in word or not word.strip(","):
            advice = "; a dry run is --test" if word.lower().startswith("test=") else ""
            raise UsageError(f"`{word.partition('=')[0]}{'=...' * ('=' in word)}` is not an SLS name{advice}")
    exclude: list[tuple[str, str]] = []
    for word in arguments.exclude or ():
        kind, _, name = word.partition(":")
        exclude += [(kind, name.strip())] if kind in ("sls", "id") else [("sls", word), ("id", word)]
    return Selection(tuple(names), tuple(arguments.only or ()), tuple(exclude), tuple(arguments.noop or ()))
