"""`make generated`: writes the JSON Schemas and the reference pages, from the code."""

import json
from pathlib import Path

from orchestrator.cli.parsers import all_parsers
from orchestrator.data import SCHEMAS
from tools import options, reference, schemas

REFERENCE = Path(__file__).resolve().parents[1] / "docs/reference"


def generated() -> dict[Path, str]:
    parsers = list(all_parsers())
    made = {
        "inventory": schemas.inventory_schema(),
        "config": schemas.config_schema(parsers),
        "report": schemas.report_schema(),
    }
    pages = {"commands.md": options.commands_page(parsers), "inventory.md": options.inventory_page()}
    return {
        **{SCHEMAS[of]: f"{json.dumps(schema, indent=1)}\n" for of, schema in made.items()},
        **{REFERENCE / name: text for name, text in (pages | reference.pages()).items()},
    }


def main() -> None:
    files = generated()
    for stale in set(REFERENCE.rglob("*.md")) - files.keys():
        stale.unlink()
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
