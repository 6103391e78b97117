"""Records what the real salt-ssh answers to each line of `command_lines.txt`, in `answers.json`.

    python -m tests.saltssh.record PATH_OF_SALT_SSH

Get one with `pip install salt` in a virtual environment of its own. It needs root and `make lab`. Lines that have an
answer from the same version are not run again; delete `answers.json` to record them all.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.saltssh.estate import estate

ANSWERS = Path(__file__).with_name("answers.json")


def command_lines():
    lines = Path(__file__).with_name("command_lines.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def record(program):
    version = subprocess.run([program, "--version"], check=True, capture_output=True, text=True).stdout.strip()
    earlier = json.loads(ANSWERS.read_text()) if ANSWERS.exists() else {}
    known = earlier["answers"] if earlier.get("version") == version else {}
    answers = {}
    with tempfile.TemporaryDirectory() as folder, estate(folder, [program]) as real:
        for line in command_lines():
            if line not in known:
                ran = real.run(line)
                print(f"{line}\n{ran.stdout}{ran.stderr}exit {ran.code}\n", flush=True)
                known[line] = {"code": ran.code, "stdout": ran.stdout.splitlines()}
            answers[line] = known[line]
    ANSWERS.write_text(json.dumps({"version": version, "answers": answers}, indent=1) + "\n")


if __name__ == "__main__":
    record(sys.argv[1])
