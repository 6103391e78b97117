"""Repositories that the controller supplies. Each is laid out in a scratch folder for the length of one command."""

from thin_runtime.common.site import is_remote
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.files.scratch import ScratchFolder
from thin_runtime.host.sources.offers import lay, offer
from thin_runtime.providers.git.repository import refs_in
from thin_runtime.providers.owners import uid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict, Sequence

    from thin_runtime.host.access import Reader
    from thin_runtime.host.processes import Completed
    from thin_runtime.host.sources.offers import Offered
    from thin_runtime.providers.git.repository import Repository

    Mirror = Dict[str, Offered]  # its `refs`, `pack` and `idx`, and `at-site` if the site provides a submodule

_SHA256 = b"[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = sha256\n"


def mirrors_of(host: "Reader", url: str) -> "dict[str, Mirror]":
    """By address: the repository and its submodules. Empty if the host is to contact it by itself."""
    mirrors: "dict[str, Mirror]" = {}
    for file in (offer(host, "git", url=url) if is_remote(url) else None) or ():
        mirrors.setdefault(file.about, {})[file.address.rpartition("#")[2]] = file
    return mirrors


def refs_of(mirror: "Mirror") -> "dict[str, str]":
    return refs_in(to_text(mirror["refs"].read()))


def run_against(mirrors: "dict[str, Mirror]", repository: "Repository", words: "Sequence[str]") -> "Completed":
    host = repository.host
    uid = uid_of(host, repository.user)
    with ScratchFolder(shared=uid is not None) as folder:
        options = ["-c", "protocol.file.allow=always"]
        for number, (url, mirror) in enumerate(mirrors.items()):
            _lay_out(mirror, folder, f"{number}.git", uid)
            options += ["-c", f"url.file://{folder}/{number}.git.insteadOf={url}"]
            options += ["-c", f"url.{url}.pushInsteadOf={url}"]  # a push must not vanish in the copy
        elsewhere = words[0] == "submodule" and any("at-site" in mirror for mirror in mirrors.values())
        return repository.run([*options, *words], {} if elsewhere else {"GIT_ALLOW_PROTOCOL": "file"})


def _lay_out(mirror: "Mirror", folder: str, name: str, uid: "int | None") -> None:
    listing = to_text(mirror["refs"].read())
    refs = refs_in(listing)
    head = listing.partition("\t")[0] if "HEAD" in refs else "ref: refs/heads/master"
    packed = "".join(f"{id_} {ref}\n" for ref, id_ in refs.items() if ref != "HEAD" and not ref.endswith("^{}"))
    texts = {"HEAD": to_bytes(f"{head}\n"), "packed-refs": to_bytes(packed), "refs/.keep": b""}
    texts["config"] = _SHA256 if any(len(id_) == 64 for id_ in refs.values()) else b""
    for file, text in texts.items():
        lay(folder, f"{name}/{file}", text, uid)
    for kind in ("pack", "idx"):
        lay(folder, f"{name}/objects/pack/pack-all.{kind}", mirror[kind].pieces(), uid)
