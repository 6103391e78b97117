"""`orch bundle inspect`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from os.path import expanduser
from pathlib import Path
from typing import Any

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.review import amount, cyclonedx, differences, summary, summary_lines
from orchestrator.cli.bundle.common import add_trust_options, plain_errors, report, trust_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options

_EXAMPLES = """It needs no private key, and does not hash the contents: `orch bundle verify` does.

examples:
  orch bundle inspect site.orch
  orch bundle inspect new.orch --against old.orch
  orch bundle inspect site.orch --trust allowed_signers --sbom site.cdx.json"""


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    add = add_trust_options(parser, required=False).add_argument
    add("--against", type=expanduser, metavar="OTHER", help="list only what differs from this bundle")
    add("--sbom", type=expanduser, metavar="FILE", help="write a CycloneDX list of the packages")
    add_output_options(parser)


@plain_errors()
def main(arguments: Namespace) -> int:
    trust = trust_from(arguments) if arguments.trust else None
    bundle = Bundle(arguments.file, trust)
    bundle.check_layout()
    manifest = bundle.manifest
    contents = list(map(asdict, manifest.contents))
    shape = {**summary(bundle), "contents": contents}
    lines = [*summary_lines(bundle), *(f"unresolved {words}" for words in manifest.unresolved)]
    lines += [""] if trust else ["Without --trust, it is not known whether the signer is trusted.", ""]
    if arguments.against:
        shape["differences"] = found = differences(Bundle(arguments.against, trust).manifest, manifest)
        lines += list(_changes(found)) or [f"The contents are those of {arguments.against}."]
    else:
        left_out = manifest.left_out
        lines += [_row(entry) + " (in the base)" * (entry["sha256"] in left_out) for entry in contents]
    if arguments.sbom:
        Path(arguments.sbom).write_text(f"{json.dumps(cyclonedx(bundle), indent=2)}\n")
    report(arguments, shape, lines)
    return 0


def _row(entry: dict[str, Any]) -> str:
    size = "" if entry["kind"] == "private" else amount(entry["size"])
    return f"{entry['kind']:10} {entry['sha256'][:16]} {size:>10}  {entry['name']}"


def _changes(found: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    for how, entries in found.items():
        for entry in entries:
            was = entry.get("was", entry)["name"]
            yield f"{how:8}{_row(entry)}" + f" (was {was})" * (was != entry["name"])
