"""`make demo`: the example tree on two throw-away hosts, over real SSH. Only a scratch folder changes."""

import asyncio
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from examples.loopback import loopback_hosts

# What is shown, the arguments of orch, and the exit code that they must give.
SCENES = [
    ("A command on every host", ["run", "uname -s"], 0),
    ("A dry run", ["apply", "--test"], 0),
    ("The real run", ["apply"], 0),
    ("A second run has nothing to do", ["apply"], 0),
    ("A changed value shows as a diff, and fires the reload", ["apply", "--set", "shop:workers=8"], 0),
    ("A bad value fails its check, and ends the rollout", ["apply", "--batch", "1", "--set", "shop:workers=many"], 2),
]


async def play(scratch: Path) -> int:
    shutil.copytree(Path(__file__).parent / "site", scratch, dirs_exist_ok=True)
    env = {**os.environ, "XDG_STATE_HOME": str(scratch / "history"), "XDG_CACHE_HOME": str(scratch / "cache")}
    async with loopback_hosts(scratch, ["web1", "web2"]) as entries:
        (scratch / "hosts").write_text(yaml.safe_dump({"hosts": entries}))
        for title, (verb, *words), expected in SCENES:
            arguments = [verb, "-i", "hosts", *words]
            print(f"\n# {title}\n$ orch {shlex.join(arguments)}", flush=True)
            command = [sys.executable, "-m", "orchestrator", *arguments]
            code = await (await asyncio.create_subprocess_exec(*command, cwd=scratch, env=env)).wait()
            print(f"exit code {code}", flush=True)
            if code != expected:
                print(f"the demo expected exit code {expected}", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="orch-demo-") as folder:
        sys.exit(asyncio.run(play(Path(folder))))
