"""Takes the README's picture from a real apply of the example tree: `python -m tools.picture`."""

import asyncio
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

import yaml
from rich.console import Console
from rich.text import Text

from examples.loopback import loopback_hosts

ROOT = Path(__file__).parent.parent


async def printed(scratch: Path, *words: str) -> str:
    command = [sys.executable, "-m", "orchestrator", *words, "--color", "always", "--no-history"]
    env = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache")}
    process = await asyncio.create_subprocess_exec(*command, cwd=scratch, env=env, stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode()


async def take(scratch: Path) -> str:
    shutil.copytree(ROOT / "examples/site", scratch, dirs_exist_ok=True)
    async with loopback_hosts(scratch, ["web1", "web2"]) as entries:
        (scratch / "hosts").write_text(yaml.safe_dump({"hosts": entries}))
        await printed(scratch, "apply", "-i", "hosts")
        (scratch / "web2/shop/etc/shop.conf").write_text("name = web2\nworkers = 64\n")  # somebody's edit by hand
        return await printed(scratch, "apply", "-i", "hosts")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="") as folder:
        output = asyncio.run(take(Path(folder)))
    console = Console(record=True, width=92, file=io.StringIO())
    console.print(Text.from_ansi(f"$ orch apply -i hosts\n{output.rstrip()}"))
    console.save_svg(str(ROOT / "docs/images/apply.svg"), title="orch")
