"""What a converged apply of 100 states costs the controller for each host, as the fleet grows.

    python -m benchmarks.fleet [--sizes 100,1000,10000] [--real HOSTS] [-- ORCH OPTION...]

The hosts are simulated; see simulated_hosts.py. With --real (as root, after `make lab`) the inventory's names are
spread over that many real hosts, each name with folders of its own. The history is on, and the report is text.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.measuring import orch
from tests.support import lab
from tests.support.command import ROOT, Project

SERVERS = 100
TREE = {
    "pillar/top.sls": "base: {'*': [site]}",
    "pillar/site.sls": "root: /srv/fleet/{{ grains.id }}\ndatabase: {name: shop, password: correct-horse-battery}",
    "states/top.sls": "base: {'*': [site]}",
    "states/static": "the same for every host\n" * 40,
    "states/conf.jinja": "# {{ grains.id }}\n{% for n in range(20) %}key{{ n }} = {{ value }}-{{ n }}\n{% endfor %}",
    "states/site.sls": """
        {% set root = pillar.root %}
        {% for n in range(20) %}
        {{ root }}/{{ n }}:
          file.directory: [mode: '755', makedirs: true]
        {% for kind in ('a', 'b') %}
        {{ root }}/{{ n }}/{{ kind }}.conf:
          file.managed:
            - source: salt://conf.jinja
            - template: jinja
            - context: {value: {{ kind }}{{ n }}}
            - require: [file: {{ root }}/{{ n }}]
        {% endfor %}
        {{ root }}/{{ n }}/static:
          file.managed: [source: salt://static, mode: '644']
        {{ root }}/{{ n }}/link:
          file.symlink: [target: /etc/hosts]
        {% endfor %}
    """,
}


@contextmanager
def simulated(project: Project) -> Iterator[list[str]]:
    """Gives each server's settings."""
    (project.home / ".ssh").mkdir()
    command = [sys.executable, "-m", "benchmarks.simulated_hosts", str(project.home / ".ssh"), str(SERVERS)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        yield [f"host: 127.0.0.1, port: {port}" for port in server.stdout.readline().split()]


@contextmanager
def real(project: Project, count: int) -> Iterator[list[str]]:
    if why := lab.why_unavailable():
        sys.exit(why)
    with closing(lab.Fleet(count)) as fleet:
        fleet.equip(project)
        yield [f"host: {host.address}" for host in fleet.hosts]


def compare(project: Project, sizes: list[int], hosts: int, options: list[str]) -> None:
    project.write(TREE)
    print(" hosts  wall s   CPU s  CPU ms a host  ratio  processes  MB in all  MB resident, summed")
    with real(project, hosts) if hosts else simulated(project) as servers:
        first = 0.0
        for size in sizes:
            lines = (
                f"web{n:05}: {{{servers[n % len(servers)]}, state_dir: /var/lib/fleet/{n}}}\n" for n in range(size)
            )
            project.write({"roster": "".join(lines)})
            if hosts:
                orch(project, "apply", "-i", "roster", *options)  # to converge
            cost = orch(project, "apply", "-i", "roster", *options, memory=True)
            each = cost.cpu / size * 1000
            first = first or each
            times = f"{size:6} {cost.wall:7.1f} {cost.cpu:7.1f} {each:14.1f} {each / first:6.2f}"
            print(f"{times} {cost.processes:10} {cost.shared:10.0f} {cost.resident:20.0f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=lambda text: list(map(int, text.split(","))), default=[100, 1000, 10_000])
    parser.add_argument("--real", type=int, default=0, metavar="HOSTS")
    parser.add_argument("options", nargs="*", metavar="ORCH OPTION")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Project(Path(scratch)), arguments.sizes, arguments.real, arguments.options)
