"""`orch init`."""

import json
import os
import shlex
from argparse import Namespace
from pathlib import Path

from orchestrator import data
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options
from orchestrator.errors import UsageError
from orchestrator.report.printable import one_line

_EXAMPLES = """examples:
  orch init
  orch init infra"""
_NEXT = """
Put your hosts in inventory.yml, then:
{cd}  orch check          find mistakes, without a host
  orch apply --test   see what would change
  orch apply"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    parser.usage = f"{parser.prog} [OPTION...] [DIR]"
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: the working folder")
    add_output_options(parser)


def _files() -> dict[Path, Path]:
    """By its place in the project, where each file is taken from."""
    model = data.FOLDER / "project"
    files = {path.relative_to(model): path for path in sorted(model.rglob("*")) if path.is_file()}
    return files | {Path(".orch", data.SCHEMAS[of].name): data.SCHEMAS[of] for of in ("config", "inventory")}


def main(arguments: Namespace) -> int:
    folder = Path(arguments.folder).expanduser()
    files = {folder / inner: source for inner, source in _files().items()}
    blocking = {above for path in files for above in path.parents if os.path.lexists(above) and not above.is_dir()}
    if taken := [*blocking, *filter(os.path.lexists, files)]:
        raise UsageError(f"nothing was written, since these exist already: {', '.join(map(str, taken))}")
    for path, source in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "xb") as file:
                file.write(source.read_bytes())
        except OSError as error:
            raise UsageError(f"{error.filename or path}: {error.strerror}") from None
    if arguments.out == "text":
        print("\n".join(f"wrote {one_line(path)}" for path in files))
        print(_NEXT.format(cd="" if folder == Path() else f"  cd {one_line(shlex.quote(str(folder)))}\n"))
    else:
        print(json.dumps({"written": list(map(str, files))}))
    return 0
