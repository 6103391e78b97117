"""`make generated`: writes the JSON Schemas and the reference pages, from the code."""

import json
from importlib.util import find_spec
from pathlib import Path

from orchestrator.cli.commands import COMMANDS, module_name
from orchestrator.cli.parsers import all_parsers
from tools import schemas

ROOT = Path(__file__).resolve().parents[1]


def generated() -> dict[Path, str]:
    parsers = list(all_parsers((), {name: job for name, job in COMMANDS.items() if find_spec(module_name(name))}))
    made = {
        "inventory": schemas.inventory_schema(),
        "orch": schemas.config_schema(parsers),
        "report": schemas.report_schema(),
    }
    return {
        ROOT / f"orchestrator/data/{name}.schema.json": f"{json.dumps(it, indent=1)}\n" for name, it in made.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
