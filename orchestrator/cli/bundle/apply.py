"""`orch bundle apply`."""

import asyncio
import os
from argparse import Namespace
from dataclasses import replace
from functools import partial
from os.path import expanduser

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.opening import Opened, opened, refuse_older
from orchestrator.bundle.receipt import Receipt, ReceiptJob
from orchestrator.bundle.sealing import read_identities
from orchestrator.bundle.store import Store, default_folder
from orchestrator.cli import apply, logins
from orchestrator.cli.bundle.common import add_trust_options, plain_errors, trust_from
from orchestrator.cli.execute import settings_from, until_done
from orchestrator.cli.hosts import Hosts, hosts_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import narrowed, reports
from orchestrator.cli.trees import tree_from
from orchestrator.errors import UsageError
from orchestrator.events import Event
from orchestrator.fileserver.spec import Roots, TreeSpec
from orchestrator.run.fleet import Fleet
from orchestrator.scratch import memory_folder
from thin_runtime.common.merging import merged

_EXAMPLES = """The hosts, states and pillar are the bundle's, unless options name others.

examples:
  orch bundle apply site.orch --trust allowed_signers --identity ~/.ssh/site --test
  orch bundle apply site.orch --trust allowed_signers --identity ~/.ssh/site -t 'web*' --batch 25%"""


def configure(parser: Parser) -> None:
    add = add_trust_options(parser).add_argument
    add("--identity", action="append", metavar="KEY", help="the site's private key: age, Ed25519 or RSA; repeatable")
    add("--roll-back", action="store_true", help="apply it although a newer bundle was applied here")
    add("--base", action="append", type=expanduser, metavar="FILE", help="the bundle that this one is an update to")
    add("--receipt", type=expanduser, metavar="FILE", help="where to write it (NAME.receipt.json, for NAME.orch)")
    add("--store", metavar="DIR", help="where downloads are kept for updates ($XDG_STATE_HOME/orch/bundles)")
    add("--memory", type=expanduser, metavar="DIR", help="the RAM disk on which the pillar is unpacked (/dev/shm)")
    apply.configure(parser)
    parser.epilog = _EXAMPLES


@plain_errors()
def main(arguments: Namespace) -> int:
    trust = trust_from(arguments)
    bundle = Bundle(arguments.file, trust)
    bundle.check_layout()
    store = Store(arguments.store or default_folder(), bundle.manifest.name)
    if not arguments.roll_back:
        refuse_older(bundle, store)
    identities = read_identities(arguments.identity or (), partial(logins.passphrase_of, arguments))
    with opened(bundle, identities, store, arguments.memory or memory_folder(), arguments.base or (), trust) as site:
        return _apply(arguments, bundle, site, store)


def _apply(arguments: Namespace, bundle: Bundle, site: Opened, store: Store) -> int:
    job = _job(arguments, site)
    hosts = _hosts(arguments, site)
    arguments.states = [str(store.folder)]  # by which the history knows the project
    hosts, settings = settings_from(arguments, narrowed(arguments, job.verb, hosts))
    name = os.path.basename(bundle.file.path).removesuffix(".orch")
    receipt = Receipt(arguments.receipt or f"{name}.receipt.json", bundle, site.scratch, arguments.show_secrets)
    if not job.dry:
        store.note_applied(bundle)  # first: a run that breaks off has changed hosts too
    with reports(arguments) as report:

        def emit(event: Event) -> None:
            receipt(event)
            report(event)

        return asyncio.run(until_done(Fleet(job, hosts.chosen, settings, emit, hosts.inventory)))


def _hosts(arguments: Namespace, site: Opened) -> Hosts:
    """A target is chosen from the whole of the bundle's inventory."""
    if arguments.inventory or arguments.local:
        return hosts_from(arguments)
    hosts, chosen = hosts_from(arguments, site.settings.targets()), set(site.settings.chosen)
    return hosts if arguments.target else replace(hosts, chosen=tuple(t for t in hosts.chosen if t.name in chosen))


def _job(arguments: Namespace, site: Opened) -> ReceiptJob:
    job, bundled = apply.apply_job(arguments, _tree(arguments, site.tree)), site.settings.chosen_states()
    given = job.selection
    selection = replace(
        given,
        sls=given.sls or bundled.sls,
        only=given.only or bundled.only,
        exclude=bundled.exclude + given.exclude,
        noop=bundled.noop + given.noop,
    )
    return ReceiptJob(job.tree, selection, job.dry, job.wait_lock, folder=site.scratch)


def _tree(arguments: Namespace, tree: TreeSpec) -> TreeSpec:
    """What the command line names comes before the bundle's own. Folders that lie here, or in orch.yml, do not."""
    typed = {key for key in ("states", "pillar") if getattr(arguments, key) and key not in arguments.configured}
    unnamed = {key: None for key in ("states", "pillar") if key not in typed}
    given = tree_from(Namespace(**{**vars(arguments), **unnamed, "saltenv": None}), needs_states=False)
    states = _laid_over(given.states if "states" in typed else {}, tree.states)
    if arguments.saltenv and arguments.saltenv not in states:
        raise UsageError(f"--saltenv: the bundle has no environment `{arguments.saltenv}`; it has {', '.join(states)}")
    if any(getattr(arguments, key) and key not in arguments.configured for key in ("repo", "site_provides")):
        raise UsageError("--repo and --site-provides are given when a bundle is created")
    return replace(
        tree,
        states=states,
        pillar=_laid_over(given.pillar if "pillar" in typed else {}, tree.pillar),
        overrides=merged(dict(tree.overrides), dict(given.overrides)),
        saltenv=arguments.saltenv or tree.saltenv,
        options=merged(dict(tree.options), dict(given.options)),
    )


def _laid_over(upper: Roots, lower: Roots) -> Roots:
    return {name: (*upper.get(name, ()), *lower.get(name, ())) for name in {**lower, **upper}}
