"""What the commands that visit hosts have in common."""

import asyncio
import signal
from argparse import Namespace
from typing import Protocol

from orchestrator.cli.hosts import Hosts, add_host_options, hosts_from
from orchestrator.cli.logins import add_login_options, logins_from
from orchestrator.cli.parsing import Parser
from orchestrator.cli.reporting import add_output_options, add_report_options, narrowed, reports
from orchestrator.cli.rollout import add_rollout_options, add_scale_options, rollout_from, scheduler_from
from orchestrator.events import RunFinished
from orchestrator.run.fleet import Fleet
from orchestrator.run.listing import ListingJob
from orchestrator.run.settings import Settings
from orchestrator.run.visit import Job

_CRON_HOST_SECONDS = 3600


class Interruptible(Protocol):
    async def execute(self) -> RunFinished: ...

    def interrupt(self, signal_number: int) -> None: ...


def add_fleet_options(parser: Parser, scales: bool = True) -> None:
    """Without `scales`, the command makes every visit in its own process."""
    add_host_options(parser)
    add_login_options(parser)
    add_rollout_options(parser)
    if scales:
        add_scale_options(parser)
    add_output_options(parser)
    add_report_options(parser)


def settings_from(arguments: Namespace, hosts: Hosts, connects: bool = True) -> tuple[Hosts, Settings]:
    scheduler, workers = scheduler_from(arguments), getattr(arguments, "workers", None)
    hosts, login = logins_from(arguments, hosts, ask=connects, here=scheduler is None)
    timeout = _CRON_HOST_SECONDS if arguments.timeout is None and arguments.cron else arguments.timeout
    shown = arguments.stream, arguments.show_secrets, arguments.detailed_exit_codes
    return hosts, Settings(login, rollout_from(arguments), timeout or None, *shown, workers, scheduler)


async def until_done(run: Interruptible) -> int:
    """A signal stops the work on the hosts, and the run still ends with its report."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, run.interrupt, number)
    return (await run.execute()).exit_code


def execute(arguments: Namespace, job: Job, hosts: Hosts | None = None) -> int:
    """Run a job on the hosts that the options choose, report it, and give the exit code."""
    hosts = narrowed(arguments, job.verb, hosts or hosts_from(arguments))
    hosts, settings = settings_from(arguments, hosts, connects=not isinstance(job, ListingJob))
    with reports(arguments) as emit:
        return asyncio.run(until_done(Fleet(job, hosts.chosen, settings, emit, hosts.inventory)))
