"""Files that are installed with orch. `make generated` writes the schemas."""

from pathlib import Path

FOLDER = Path(__file__).parent
SCHEMAS = {
    "inventory": FOLDER / "inventory.schema.json",
    "config": FOLDER / "orch.schema.json",
    "report": FOLDER / "report.schema.json",
}
SALT_NAMES = FOLDER / "salt.json"  # what Salt has for Linux; tools/salt_names.py writes it
