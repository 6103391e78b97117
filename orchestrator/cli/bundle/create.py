"""`orch bundle create`."""

import os
import signal
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import replace
from glob import escape, glob
from os.path import expanduser
from pathlib import Path

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.controller import controller_for
from orchestrator.bundle.gathering import Extras, Gathering
from orchestrator.bundle.making import Draft, Project, described
from orchestrator.bundle.manifest import NAME
from orchestrator.bundle.parts import Output
from orchestrator.bundle.receipt import knowledge_in
from orchestrator.bundle.review import summary, summary_lines
from orchestrator.bundle.sealing import read_recipients
from orchestrator.bundle.signing import check_key
from orchestrator.bundle.survey import Knowledge, Survey
from orchestrator.cli.apply import add_supply_options
from orchestrator.cli.bundle.common import plain_errors, report
from orchestrator.cli.hosts import add_host_options, hosts_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options
from orchestrator.cli.sizes import size
from orchestrator.cli.trees import add_selection_options, add_tree_options, selection_from, tree_from
from orchestrator.downloads.fetcher import Fetcher
from orchestrator.downloads.model import Item, Platform
from orchestrator.downloads.workshop import local_reader
from orchestrator.errors import UsageError
from orchestrator.fileserver.site import Site
from orchestrator.report.outlet import warn
from orchestrator.run.samples import sample_grains, saved_grains
from orchestrator.scratch import scratch_folder

_EXAMPLES = """examples:
  orch bundle create -i hosts -o site.orch --sign ~/.ssh/release --encrypt-to site.pub --platform debian-12
  orch bundle create -i hosts -o v2.orch --sign release --encrypt-to site.pub --receipt v1.receipt.json --since v1.orch
  orch bundle create -i hosts -o site.orch --sign release --no-encrypt --with-controller debian-12 --split 4000M"""
_SMALLEST_PART = 1024


def _series(text: str) -> str:
    if not NAME.fullmatch(text):
        raise ArgumentTypeError("a name has letters, digits, dots and dashes")
    return text


def configure(parser: Parser) -> None:
    parser.epilog = _EXAMPLES
    add_selection_options(parser)
    add = parser.add_argument_group("bundle").add_argument
    add("-o", "--output", required=True, type=expanduser, metavar="FILE", help="the bundle to write")
    add(
        "--sign",
        required=True,
        type=expanduser,
        metavar="SSH_KEY",
        help="a private key, or the public one of an agent's",
    )
    add("--encrypt-to", action="append", metavar="FILE", help="age, Ed25519 or RSA public keys; repeatable")
    add("--no-encrypt", action="store_true", help="leave it readable by anyone, the pillar too")
    add("--name", type=_series, default="site", help="the series that it belongs to, if a site has several (site)")
    add("--since", type=expanduser, metavar="OLD_BUNDLE", help="leave out what this bundle has brought to the site")
    add("--split", type=size, metavar="SIZE", help="write FILE.001, FILE.002 and so on, of at most this size")
    add("--with-controller", nargs="?", const="", metavar="PLATFORM", help="add orch itself (for the hosts' platform)")
    add("--controller-python", metavar="X.Y", help="the Python that is to run it (the platform's own)")
    group = parser.add_argument_group("the site's hosts and their downloads")
    add = group.add_argument
    add("--platform", action="append", metavar="NAME[/ARCH]", help="such as debian-12 or rocky-9/arm64; repeatable")
    add("--grains", action="append", metavar="FILE", help="grains, as saved from `orch show grains --out json`")
    add("--receipt", type=expanduser, metavar="FILE", help="grains and installed packages, from the last apply")
    add_supply_options(group)
    add("--add-url", action="append", metavar="URL", help="also fetch this, which only real grains lead to")
    add("--add-package", action="append", metavar="NAME", help="the same for a package")
    add(
        "--allow-missing",
        action="store_true",
        help="make the bundle although a download or a host's states are missing",
    )
    add_tree_options(parser)
    add_host_options(parser)
    add_output_options(parser)


@plain_errors()
def main(arguments: Namespace) -> int:
    _check(arguments)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no unfinished file stays
    recipients = read_recipients(arguments.encrypt_to or ())
    project, base = _project(arguments), _base(arguments)
    patterns = tuple(arguments.site_provides or ())
    survey = Survey(Site(project.tree), project.selection, _knowledge(arguments), patterns)
    survey.run(project.chosen)
    if survey.broken and not arguments.allow_missing:
        raise survey.error()
    if project.tree.options.get("ext_pillar"):
        survey.doubts.add("", "the commands of ext_pillar are not bundled: they run again on the site's controller")
    with scratch_folder() as folder:
        fetcher = Fetcher(folder, patterns, tuple(arguments.repo or ()))
        controller, wheels = _controller(arguments, survey, fetcher)
        gathering = Gathering(fetcher, survey.doubts, warn)
        gathering.run(survey.hosts, Extras(tuple(arguments.add_url or ()), tuple(arguments.add_package or ())))
        about = replace(
            described(arguments.name, project.tree),
            platforms=tuple(sorted(survey.platforms)),
            site_provides=patterns,
            unresolved=_unresolved(survey, gathering, arguments.allow_missing),
            controller=controller,
        )
        with Output(arguments.output, arguments.split, 0o666 if recipients else 0o600) as output:
            Draft(project, gathering, wheels).write(output, about, arguments.sign, recipients, base)
    bundle = Bundle(output.files[0], None)
    report(arguments, summary(bundle), summary_lines(bundle))
    return 0


def _check(arguments: Namespace) -> None:
    typed = [name for name in ("encrypt_to", "no_encrypt") if getattr(arguments, name)]
    if len(typed) != 1:
        raise UsageError("give either --encrypt-to, with the site's public key, or --no-encrypt")
    if arguments.split is not None and arguments.split < _SMALLEST_PART:
        raise UsageError("--split: a part has at least 1K")
    if arguments.controller_python and arguments.with_controller is None:
        raise UsageError("--controller-python goes with --with-controller")
    output = os.path.abspath(arguments.output)
    if not os.access(os.path.dirname(output), os.W_OK) or (os.path.exists(output) and not os.path.isfile(output)):
        raise UsageError(f"-o: {arguments.output} must be a regular file, in a folder that can be written")
    check_key(arguments.sign)


def _project(arguments: Namespace) -> Project:
    hosts = hosts_from(arguments)
    inventories = [expanduser(path) for path in arguments.inventory or ()]
    beside = [os.path.join(os.path.dirname(path), name) for path in inventories for name in ("group_vars", "host_vars")]
    skipped = [arguments.sign, arguments.sign.removesuffix(".pub"), arguments.receipt]
    for bundle in filter(None, (arguments.output, arguments.since)):
        skipped += [bundle, *glob(f"{escape(bundle)}.[0-9][0-9][0-9]")]
    chosen = hosts.inventory, hosts.chosen
    private = [*inventories, *beside, "orch.yml"]
    return Project(tree_from(arguments), selection_from(arguments), *chosen, private, list(filter(None, skipped)))


def _base(arguments: Namespace) -> Bundle | None:
    base = Bundle(arguments.since, None) if arguments.since else None
    if base and base.manifest.name != arguments.name:
        raise UsageError(f"--since: {arguments.since} is of the series `{base.manifest.name}`; give that as --name")
    if base and os.path.realpath(base.file.path) == os.path.realpath(arguments.output):
        raise UsageError("--since: the update would overwrite its own base; give it another name")
    return base


def _knowledge(arguments: Namespace) -> Knowledge:
    known = knowledge_in(Path(arguments.receipt)) if arguments.receipt else Knowledge()
    grains = dict(known.grains)
    for path in arguments.grains or ():
        grains.update(saved_grains(Path(path).expanduser()))
    platforms = tuple(name for word in arguments.platform or () for name in word.split(","))
    return Knowledge(grains, known.installed, platforms)


def _controller(arguments: Namespace, survey: Survey, fetcher: Fetcher) -> tuple[dict[str, str], Sequence[Item]]:
    if arguments.with_controller is None:
        return {}, ()
    named = [Platform.of(sample_grains(arguments.with_controller))] if arguments.with_controller else []
    platform, *others = named or survey.platforms.values()
    if others:
        raise UsageError("the hosts have several platforms; name the controller's, as in --with-controller debian-12")
    platform = replace(platform, python=arguments.controller_python or platform.python)
    return controller_for(platform, fetcher.workshop(local_reader()))


def _unresolved(survey: Survey, gathering: Gathering, allow_missing: bool) -> tuple[str, ...]:
    """Say them, and give them for the manifest."""
    if gathering.missing and not allow_missing:
        advice = "What lives inside the site is declared with --site-provides; --allow-missing bundles the rest."
        lines = [*gathering.missing.with_hosts(), *(f"(unresolved: {each})" for each in survey.doubts.with_hosts())]
        raise UsageError("\n  ".join(["no bundle was made, as these are missing:", *lines]) + f"\n{advice}")
    remarks = survey.broken, gathering.missing, survey.doubts
    for line in (line for each in remarks for line in each.with_hosts()):
        warn(f"unresolved: {line}")
    return tuple(line for each in remarks for line in each.alone())
