"""Times public formulas, with their example pillars, on 1 and on 50 real hosts.

    python -m benchmarks.formulas CHECKOUT...        as root, after `make lab`

A checkout is a clone such as `nginx-formula` from github.com/saltstack-formulas, whose SLS is then `nginx`.
The hosts are new, so the dry run plans every change. `CPU s` is the controller's.
"""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import measured
from tests.support import lab
from tests.support.command import ORCH, Project

HOSTS = 50
WOULD_FAIL = 2  # example pillars name users and files that a new host lacks


def report(project: Project, checkout: Path) -> None:
    name = checkout.name.removesuffix("-formula")
    project.write({"pillar/top.sls": "base: {'*': [example]}"})
    shutil.copy(checkout / "pillar.example", project.folder / "pillar/example.sls")
    for words in (["show", "low"], ["apply", "--test"]):
        command = [*ORCH, *words, "-i", "roster", "--states", str(checkout.resolve()), name]
        measured(project, [*command, "-t", "h1"], also_good=WOULD_FAIL)  # as on any run but the very first
        costs = [measured(project, [*command, "-t", hosts], also_good=WOULD_FAIL) for hosts in ("h1", "*")]
        columns = "".join(f" {cost.wall:8.2f} {cost.cpu:6.2f} {cost.resident:5.0f}" for cost in costs)
        print(f"{name + ': ' + ' '.join(words):28}{columns}", flush=True)


def main(checkouts: list[str]) -> None:
    if why := lab.why_unavailable() or (not checkouts and __doc__):
        sys.exit(why)
    with tempfile.TemporaryDirectory() as scratch, closing(lab.Fleet(HOSTS)) as fleet:
        project = Project(Path(scratch))
        fleet.equip(project)
        project.write({"states/top.sls": "base: {'*': [nothing]}", "states/nothing.sls": "nothing: test.nop"})
        measured(project, [*ORCH, "apply", "-i", "roster"])  # leaves the runtime on the hosts
        print(f"{'':28} 1: wall s  CPU s    MB {HOSTS}: wall  CPU s    MB")
        for checkout in checkouts:
            report(project, Path(checkout))


if __name__ == "__main__":
    main(sys.argv[1:])
