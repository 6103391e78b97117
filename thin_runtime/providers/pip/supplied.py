"""Wheels that the controller supplies, in place of an index."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.site import address_in, is_provided, is_remote
from thin_runtime.host.files.scratch import ScratchFolder
from thin_runtime.host.sources.downloads import without_login
from thin_runtime.host.sources.offers import lay, offer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Mapping, Sequence

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Completed


def run_supplied(
    host: "Reader",
    uid: "int | None",
    words: "Sequence[str]",
    env: "Mapping[str, str]",
    run: "Callable[[Sequence[str], Mapping[str, str]], Completed]",
) -> "Completed":
    """Have `run` start pip with these words and variables, changed so that it uses no network."""
    wheels = offer(host, "pip")
    if wheels is None:
        return run(words, env)

    def is_outside(address: str) -> bool:
        return is_remote(address) and not is_provided(host.opts["site_provides"], address)

    with ScratchFolder(shared=uid is not None) as scratch:
        lay(scratch, "wheels/.keep", b"", uid)
        folder = f"{scratch}/wheels"
        for wheel in wheels:
            lay(folder, wheel.address, wheel.pieces(), uid)
        stand_ins = {wheel.about: f"{folder}/{wheel.address}" for wheel in wheels if wheel.about}
        links = [place for place in env.get("PIP_FIND_LINKS", "").split() if not is_outside(place)]
        offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join([folder, *links]), "PIP_RETRIES": "0"}
        # Only wheels are supplied, built from source if need be.
        kept = [stand_ins.get(word, word) for word in words if not word.startswith("--no-binary=")]
        for address in filter(is_outside, map(address_in, kept)):
            raise HostError(f"{without_login(address)} is not supplied, and this host stays off the network")
        return run(kept, {**env, **offline})
