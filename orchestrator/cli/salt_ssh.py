"""`orch salt-ssh`."""

import asyncio
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from orchestrator.cli.execute import add_fleet_options, settings_from, until_done
from orchestrator.cli.hosts import Hosts
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import reports
from orchestrator.errors import UsageError
from orchestrator.inventory.target import Target
from orchestrator.run.command import CommandJob
from orchestrator.run.fleet import Fleet
from orchestrator.run.visit import Job
from orchestrator.saltssh.answers import salt_exit_code
from orchestrator.saltssh.config import Config, load_config
from orchestrator.saltssh.logins import host_key_options
from orchestrator.saltssh.options import OPTIONS, USAGE, read_command_line
from orchestrator.saltssh.printer import printer_for, verbosity_of
from orchestrator.saltssh.refusals import refuse_what_is_lacking
from orchestrator.saltssh.rosters import is_ssh_config, load_roster, roster_path
from orchestrator.saltssh.targets import targets_of


def configure(parser: Parser) -> None:
    """The options are declared here only for completion and the reference."""
    parser.usage = USAGE
    parser.leave_words_to(_read)
    for option in OPTIONS:
        if option.value:
            parser.add_argument(*option.flags.split(), metavar=option.value, help=option.help)
        else:
            parser.add_argument(*option.flags.split(), action="store_true", help=option.help)


def _read(words: Sequence[str]) -> Namespace:
    typed, rest = read_command_line(words)
    return Namespace(typed=typed, words=rest)


def main(arguments: Namespace) -> int:
    config = load_config(arguments.typed)
    refuse_what_is_lacking(config)
    if config.flag("list_hosts"):
        addresses = {each.name: each.host for each in load_roster(config)}
        with printer_for(config) as printer:
            printer.show({str(roster_path(config)): addresses})
        return 0
    if len(arguments.words) < 2:
        raise UsageError(f"name a target and a function: {USAGE}")
    target, *task = arguments.words
    job, roster, warnings = _job(config, task), load_roster(config), list[str]()
    chosen = targets_of(config, roster, target, warnings.append)
    options = _own_options(config, task)
    hosts, settings = settings_from(options, Hosts(roster or chosen, chosen))
    chosen = tuple(map(partial(_login, config.flag("raw_shell")), chosen, hosts.chosen))
    with printer_for(config) as printer, reports(options, printer) as emit:
        for warning in warnings:
            printer.warn(warning)
        return salt_exit_code(asyncio.run(until_done(Fleet(job, chosen, settings, emit, hosts.inventory))))


def _login(raw: bool, listed: Target, asked: Target) -> Target:
    """As in salt-ssh, the roster's password wins over one that was asked for, and a raw command gets no sudo."""
    return replace(asked, passwd=listed.passwd or asked.passwd, sudo=asked.sudo and not raw)


def _job(config: Config, task: Sequence[str]) -> Job:
    if config.flag("raw_shell"):
        return CommandJob(" ".join(task))
    from orchestrator.saltssh.functions import job_for  # loads the compiler

    return job_for(config, task[0], task[1:])


def _own_options(config: Config, task: Sequence[str]) -> Namespace:
    """What orch's own options for hosts, logins and the history would hold."""
    parser = Parser("orch salt-ssh", "")
    add_fleet_options(parser)
    options = parser.parse([])
    vars(options).update(
        inventory=[str(roster_path(config))],
        words=list(task),
        parallel=config.number("ssh_max_procs", 25, least=1),
        ssh_config=str(roster_path(config)) if is_ssh_config(config) else None,
        ssh_option=host_key_options(config),
        accept_new_host_keys=config.flag("accept_new_host_keys"),
        ask_pass=config.flag("ssh_askpass"),
        verbose=max(0, verbosity_of(config)),
        show_secrets=config.flag("show_secrets"),
        no_history=config.flag("no_history"),
        out="none",
        no_progress=True,
    )
    return options
