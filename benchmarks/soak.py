"""Applies on a real host while either end is killed, or the link cut, at a random moment.

    python -m benchmarks.soak [--rounds 200] [--seed 0]       as root, after `make lab`

After each fault the next apply must converge, with no torn file, stale lock, stray process or lost restart.
"""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tests.support import lab
from tests.support.command import Project

FILES, LINES = 6, 20_000
STATES = f"""
    {{% for n in range({FILES}) %}}
    /srv/soak/conf{{{{ n }}}}:
      file.managed:
        - source: salt://conf.jinja
        - template: jinja
        - watch_in: [service: app]
        - listen_in: [cmd: note]
    pause{{{{ n }}}}:
      cmd.run: [name: "sh -c 'sleep 0.031; true'; true", onchanges: [file: /srv/soak/conf{{{{ n }}}}]]
    {{% endfor %}}
    app: {{service.running: [reload: true, order: last]}}
    note: {{cmd.wait: [name: "echo {{{{ pillar.round }}}} >> /srv/notes"]}}
"""
UNIT = """[Service]
ExecStart=/bin/sleep infinity
ExecReload=/bin/sh -c 'head -qn1 /srv/soak/* > /srv/loaded'
"""
RUNTIME = "python3 -I[S]"

Fault = Callable[[lab.Host, Project, "subprocess.Popen[bytes]"], None]


def kill_controller(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    run.kill()


def interrupt_controller(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    run.send_signal(signal.SIGTERM)


def kill_runtime(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    host.sh(f"pkill -KILL -f '{RUNTIME}'", check=False)


def kill_both(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    run.send_signal(signal.SIGSTOP)
    kill_runtime(host, project, run)
    run.kill()


def reset_link(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    host.sh("pkill -KILL -f '^sshd: root'", check=False)


def drop_packets(host: lab.Host, project: Project, run: "subprocess.Popen[bytes]") -> None:
    """The link goes silent until the controller has given up."""
    subprocess.run([*project.prefix, "ip", "link", "set", "lo", "down"], check=True)
    time.sleep(0.3)
    run.kill()
    subprocess.run([*project.prefix, "ip", "link", "set", "lo", "up"], check=True)


FAULTS: list[Fault] = [kill_controller, interrupt_controller, kill_runtime, kill_both, reset_link, drop_packets]


def versions(host: lab.Host) -> list[str]:
    """The round that each file is from. A torn one fails."""
    found = []
    for number in range(FILES):
        lines = (host.disk / f"srv/soak/conf{number}").read_text().splitlines()
        assert len(lines) == LINES and len(set(lines)) == 1, f"conf{number} is torn"
        found.append(lines[0])
    return found


def play(host: lab.Host, project: Project, number: int, fault: Fault, delay: float) -> str:
    """One round. Gives how far the run had come when the fault struck."""
    words = ["--set", f"round={number}", "--wait-lock", "120"]
    holder = host.disk / "var/lib/orch/holder"
    before = holder.read_text()
    run = project.start("apply", *project.hosts, "case", *words)
    while holder.read_text() == before and run.poll() is None:
        time.sleep(0.002)
    time.sleep(delay)
    with suppress(ProcessLookupError):
        fault(host, project, run)
    code = project.finish(run).code
    written = versions(host).count(str(number))
    assert code != 0 or written == FILES, "a cut run exited 0"
    mended = project.apply(None, *words)
    assert mended.code == 0, mended.host
    assert versions(host) == [str(number)] * FILES
    assert host.sh("cat /srv/loaded").split() == [str(number)] * FILES, "a reload was lost"
    assert len(host.sh("ls -A /srv/soak").split()) == FILES, "a temporary file was left"
    assert project.on_hosts("debts").host["return"] == [], "a trigger is still owed"
    strays = host.sh(f"sleep 0.2; pgrep -af '{RUNTIME}|sleep 0.03[1]'", check=False)
    assert not strays, f"stray processes: {strays}"
    return "after the end" if code == 0 else "between changes" if written else "before any change"


def soak(rounds: int, seed: int, folder: Path) -> None:
    rng, project, fleet = random.Random(seed), Project(folder), lab.Fleet(systemd=True)
    try:
        (host,) = fleet.hosts
        fleet.equip(project)
        project.write({"states/conf.jinja": f"{{{{ ([pillar.round] * {LINES}) | join('\\n') }}}}\n"})
        host.sh(f"mkdir /srv/soak; cat > /etc/systemd/system/app.service <<'END'\n{UNIT}END\nsystemctl start app")
        first = project.apply(STATES, "--set", "round=0")
        assert first.code == 0, first.host
        span = sum(state["duration_ms"] for state in first.host["states"]) / 1000
        tally: Counter[tuple[str, str]] = Counter()
        for number in range(1, rounds + 1):
            fault = rng.choice(FAULTS)
            tally[fault.__name__, play(host, project, number, fault, rng.random() * span)] += 1
        for (name, moment), count in sorted(tally.items()):
            print(f"{name:22} {moment:18} {count:4}")
        print(f"{rounds} rounds held")
    finally:
        fleet.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if why := lab.why_unavailable():
        sys.exit(why)
    with tempfile.TemporaryDirectory() as scratch:
        soak(arguments.rounds, arguments.seed, Path(scratch))
