"""SSH servers on loopback that pose as converged hosts: `python -m benchmarks.simulated_hosts FOLDER COUNT`.

The login, the encryption and the runtime's protocol are real, so the controller does all of its work. But nothing runs
on the "host": it reports fixed grains, and that each state is as wanted. That makes ten thousand of them affordable.
Prints the ports, and serves until its input ends.
"""

import asyncio
import marshal
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import asyncssh
import msgpack

from thin_runtime.common import frames

GRAINS = {"os": "Debian", "os_family": "Debian", "osrelease": "12", "kernel": "Linux", "num_cpus": 2, "mem_total": 4096}


def _frame(*message: Any) -> bytes:
    return frames.frame(msgpack.packb(message))


def _replies(number: int, name: str, body: Any) -> bytes:
    if name == "hello":
        return b"!" + _frame(frames.REPLY, number, name, {"grains": {**GRAINS, **body["grains"]}})
    results = (
        _frame(frames.NOTE, 0, "result", (at, turn, 0.2, True, f"{body['chunks'][at][0]} is in the wanted state", {}))
        for turn, (_, at) in enumerate(body["steps"])
    )
    return b"".join(results) + _frame(frames.REPLY, number, name, {"owed": []})


class _Session(asyncssh.SSHServerSession[bytes]):
    def connection_made(self, chan: "asyncssh.SSHServerChannel[bytes]") -> None:
        self._channel = chan
        self._buffer = bytearray()
        self._conversation = self._converse()
        self._wanted = next(self._conversation)

    def exec_requested(self, command: str) -> bool:
        self._token = re.findall(r"stdout-(\w+)", command)[0].encode()
        return True

    def session_started(self) -> None:
        self._channel.write_stderr(b"stderr-%s\n" % self._token)
        self._channel.write(b"stdout-%s\n" % self._token)

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        self._buffer += data
        while len(self._buffer) >= self._wanted:
            piece = bytes(self._buffer[: self._wanted])
            del self._buffer[: self._wanted]
            self._wanted = self._conversation.send(piece)

    def _converse(self) -> Generator[int, bytes, None]:
        """Yields how many bytes it needs next."""
        line = b""
        while not line.endswith(b"\n"):
            line += yield 1
        yield int(line)  # the boot code
        size = int.from_bytes((yield 5)[1:], "little")  # of marshalled bytes
        self._channel.write(_replies(*marshal.loads((yield size))["request"]))
        while True:
            kind, *request = marshal.loads((yield int.from_bytes((yield 4), "big")))
            if kind == frames.REQUEST:
                self._channel.write(_replies(*request))

    def eof_received(self) -> bool:
        self._channel.exit(0)
        return False


class _Server(asyncssh.SSHServer):
    def session_requested(self) -> _Session:
        return _Session()


async def serve(folder: Path, count: int) -> None:
    """Writes the one key that can log in, and the known hosts, to `folder`."""
    login, identity = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    (folder / "id_ed25519").touch(0o600)
    login.write_private_key(folder / "id_ed25519")
    allowed = asyncssh.import_authorized_keys(login.export_public_key().decode())
    options = asyncssh.SSHServerConnectionOptions(
        server_factory=_Server,
        server_host_keys=[identity],
        authorized_client_keys=allowed,
        encoding=None,
        max_startups=None,
    )
    ports = [(await asyncssh.listen("127.0.0.1", 0, options=options)).get_port() for _ in range(count)]
    public = identity.export_public_key().decode()
    (folder / "known_hosts").write_text("".join(f"[127.0.0.1]:{port} {public}" for port in ports))
    print(*ports, flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), int(sys.argv[2])))
