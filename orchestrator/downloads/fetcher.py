"""The depot that has a network."""

from dataclasses import dataclass
from pathlib import Path

from orchestrator.downloads import apt, dnf, git, web, wheels
from orchestrator.downloads.model import Git, Given, InGit, InTree, Item, Need, Web, Wheels
from orchestrator.downloads.workshop import Workshop
from thin_runtime.common.errors import HostError
from thin_runtime.host.access import Reader

_RESOLVERS = {"Debian": apt.fetch_packages, "RedHat": dnf.fetch_packages}


@dataclass(frozen=True, slots=True)
class Fetcher:
    """Implements `Depot`. What it fetches lies in `folder`."""

    folder: Path
    site_provides: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    is_live = True

    def workshop(self, local: Reader) -> Workshop:
        return Workshop(self.folder, local, _path_of, self.repositories)

    def get(self, need: Need, local: Reader) -> list[Item]:
        shop = self.workshop(local)
        if isinstance(need, Web):
            return [web.fetch_url(need, shop)]
        if isinstance(need, Git):
            return git.fetch_repository(need, shop, self.site_provides)
        if isinstance(need, Wheels):
            return wheels.fetch_wheels(need, shop)
        if need.target.family not in _RESOLVERS:
            advice = "if the site has them, give --site-provides 'pkg:*'"
            raise HostError(f"the controller fetches packages for apt and dnf, not for {need.target.os}; {advice}")
        return shop.once((need, need.installed), lambda _: _RESOLVERS[need.target.family](need, shop))


def _path_of(given: Given, shop: Workshop) -> Path:
    if isinstance(given, Web):
        return Path(web.fetch_url(given, shop).path)
    if isinstance(given, InTree):
        return Path(given.location)
    return shop.written([git.file_in(given, shop) if isinstance(given, InGit) else given])
