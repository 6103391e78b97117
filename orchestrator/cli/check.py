"""`orch check`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from orchestrator.check import output
from orchestrator.check.checker import check
from orchestrator.check.stand_ins import Cast
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.errors import UsageError
from orchestrator.inventory.load import load_inventory
from orchestrator.inventory.select import select
from orchestrator.report.exit_codes import INVALID
from orchestrator.report.outlet import Outlet
from orchestrator.report.text.style import Paint
from orchestrator.run.samples import PLATFORMS, saved_grains

_EXAMPLES = """examples:
  orch check
  orch check nginx --platform debian-12,rocky-9
  orch show grains -i hosts --out json > grains.json; orch check -i hosts --grains grains.json
  orch check --strict --out github"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("--strict", action="store_true", help="exit 1 for warnings too")
    add_selection_options(parser)
    add_tree_options(parser)
    add = parser.add_argument_group("hosts, none of which is contacted").add_argument
    add("-i", "--inventory", action="append", metavar="FILE", help="use these hosts' names, groups, grains and pillar")
    add("-t", "--target", metavar="EXPRESSION", help="only these hosts of the inventory")
    add("--platform", action="append", metavar="NAME", help="sample grains, such as rocky-9, or `all` (each family)")
    add("--grains", action="append", metavar="FILE", help="grains from `orch show grains --out json`, or YAML")
    add_output_options(parser, "github")


def _cast(arguments: Namespace) -> Cast:
    saved: dict[str, dict[str, Any]] = {}
    for file in arguments.grains or ():
        saved.update(saved_grains(Path(file).expanduser()))
    names = [name.strip() for word in arguments.platform or () for name in word.split(",")]
    return Cast(saved, [each for name in names for each in (PLATFORMS if name == "all" else [name])])


def main(arguments: Namespace) -> int:
    tree, inventory = tree_from(arguments), None
    nodegroups = tree.options.get("nodegroups")
    if arguments.inventory:
        inventory = select(load_inventory(*arguments.inventory), arguments.target, nodegroups=nodegroups)
    elif arguments.target and "target" not in arguments.configured:
        raise UsageError("-t chooses among the hosts of an inventory; name one with -i")
    every_target = not (inventory and arguments.target)
    verdict = check(tree, selection_from(arguments), _cast(arguments), inventory, every_target, arguments.show_secrets)
    code = INVALID if verdict.count("error") or (arguments.strict and verdict.count("warning")) else 0
    outlet = Outlet(sys.stdout)
    formats = {
        "text": output.text(verdict, Paint.of(outlet, arguments.color)),
        "json": output.json(verdict, code),
        "jsonl": output.json_lines(verdict, code),
        "github": output.github(verdict),
    }
    outlet.write_all(formats[arguments.out])
    return code
