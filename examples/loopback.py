"""Throw-away SSH hosts on loopback. Each is this machine, as this user, with a home in a scratch folder."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import asyncssh


async def _copy(source: Any, sink: Any) -> None:
    with suppress(OSError, asyncssh.Error):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()


async def _serve(process: "asyncssh.SSHServerProcess[bytes]", home: Path) -> None:
    pipe = asyncio.subprocess.PIPE
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "SHELL": "/bin/sh"}
    child = await asyncio.create_subprocess_shell(
        process.command or "sh", stdin=pipe, stdout=pipe, stderr=pipe, cwd=home, env=env, start_new_session=True
    )

    async def feed() -> None:
        assert child.stdin is not None
        try:
            await _copy(process.stdin, child.stdin)
        finally:
            child.stdin.close()

    feeding = asyncio.create_task(feed())
    await asyncio.gather(_copy(child.stdout, process.stdout), _copy(child.stderr, process.stderr))
    process.exit(await child.wait() & 0xFF)
    feeding.cancel()


@asynccontextmanager
async def loopback_hosts(folder: Path, names: list[str]) -> AsyncIterator[dict[str, dict[str, Any]]]:
    """Give each host's inventory entry. Only a key that is made here, in `folder`, can log in."""
    login, identity = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    key_file, known_hosts = folder / "key", folder / "known_hosts"
    key_file.touch(0o600)
    login.write_private_key(key_file)
    servers, entries, lines = [], {}, []
    for name in names:
        home = folder / name
        home.mkdir()
        server = await asyncssh.listen(
            "127.0.0.1",
            0,
            server_host_keys=[identity],
            authorized_client_keys=asyncssh.import_authorized_keys(login.export_public_key().decode()),
            process_factory=lambda process, home=home: _serve(process, home),
            encoding=None,
        )
        servers.append(server)
        lines.append(f"[127.0.0.1]:{server.get_port()} {identity.export_public_key().decode()}")
        entries[name] = {
            "host": "127.0.0.1",
            "port": server.get_port(),
            "priv": str(key_file),
            "ssh_options": [f"UserKnownHostsFile={known_hosts}", "IdentitiesOnly=yes", "ProxyJump=none"],
            "state_dir": str(home / "state"),
            "pillar": {"root": str(home / "shop")},
        }
    known_hosts.write_text("".join(lines))
    try:
        yield entries
    finally:
        for server in servers:
            server.close()
