"""Time and memory of making, verifying and applying one large bundle, beside hashing plus age alone.

    python benchmarks/bundle.py [--size 5G] [--folder DIR]

The folder needs room for four times the size. The host is this machine, and the state writes inside the folder.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from orchestrator.cli.sizes import size

PIECE = 4 << 20
ORCH = [sys.executable, "-m", "orchestrator", "bundle"]
# What each step cannot do without: SHA-256 of what is carried, and age over it. The cipher text is checked as it is.
BARE = """
import hashlib, sys, pyrage
def hash_of(path):
    checksum = hashlib.sha256()
    with open(path, "rb", 0) as file:
        while piece := file.read(4 << 20):
            checksum.update(piece)
if sys.argv[1] == "create":
    hash_of("states/data")
    pyrage.encrypt_file("states/data", "bare.age", [pyrage.ssh.Recipient.from_str(open("key.pub").read().strip())])
else:
    hash_of("bare.age")
if sys.argv[1] == "apply":
    pyrage.decrypt_file("bare.age", "bare", [pyrage.ssh.Identity.from_buffer(open("key", "rb").read())])
"""


def measure(folder: Path, command: list[str]) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and the MB of the largest process."""
    os.sync()
    began = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def prepare(folder: Path, total: int) -> None:
    (folder / "states").mkdir()
    (folder / "states/top.sls").write_text("base: {'*': [data]}")
    (folder / "states/data.sls").write_text(f"{folder}/arrived: {{file.managed: [source: salt://data]}}")
    (folder / "states/nothing.sls").write_text("nothing: test.nop")
    block = os.urandom(PIECE)
    with open(folder / "states/data", "wb") as file:
        for at in range(0, total, PIECE):
            file.write((hashlib.sha256(b"%d" % at).digest() + block)[: min(PIECE, total - at)])
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
    (folder / "trust").write_text(f"release {(folder / 'key.pub').read_text()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=size, default=5 << 30)
    parser.add_argument("--folder", default="/var/tmp")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name).resolve()
        prepare(folder, arguments.size)
        hosts = ["--local", "--state-dir", str(folder / "state")]
        apply = ["apply", "site.orch", "--trust", "trust", "--identity", "key", "--store", "store", "--no-history"]
        steps = {
            "create": ["create", *hosts, "--platform", "debian-12", "-o", "site.orch", "--sign", "key"]
            + ["--encrypt-to", "key.pub"],
            "verify": ["verify", "site.orch", "--trust", "trust"],
            "apply": [*apply, "nothing"],
        }
        print(f"{'':30}{'orch s':>8}{'CPU s':>8}{'MB':>6}{'bare s':>8}{'CPU s':>8}{'ratio':>7}")
        for step, words in steps.items():
            bare, bare_cpu, _ = measure(folder, [sys.executable, "-c", BARE, step])
            (folder / "bare").unlink(missing_ok=True)
            took, cpu, memory = measure(folder, ORCH + words)
            print(
                f"{step:30}{took:8.1f}{cpu:8.1f}{memory:6.0f}{bare:8.1f}{bare_cpu:8.1f}{took / bare:7.2f}", flush=True
            )
        for done_with in ("bare.age", "states/data"):
            (folder / done_with).unlink()
        took, cpu, memory = measure(folder, ORCH + apply)
        print(f"{'apply, and send it to a host':30}{took:8.1f}{cpu:8.1f}{memory:6.0f}")


if __name__ == "__main__":
    main()
