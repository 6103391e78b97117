"""RPM packages with their dependencies, resolved by the real dnf in a root of its own, as a small repository."""

import os
from hashlib import sha256
from pathlib import Path

from orchestrator.downloads.model import EVERY_PACKAGE, LATEST, Item, Package, Packages, Repository
from orchestrator.downloads.packages import lacking
from orchestrator.downloads.platforms import purl_of, repositories_of
from orchestrator.downloads.workshop import Workshop
from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages.databases import Rpm, without_zero_epoch
from thin_runtime.providers.packages.versions import fulfils, newest


def fetch_packages(need: Packages, shop: Workshop) -> list[Item]:
    """A package's `about` is its name. The others are the index, each named by its path. Raises HostError."""
    installed = {(name, version) for name, _, version in (row.partition(" ") for row in need.installed.splitlines())}
    packages = lacking(need, "rpm", dict(sorted(installed)))
    if not packages:
        return []
    for program in ("dnf", "rpm", "createrepo_c"):
        if not shop.local.which(program):
            raise HostError(f"fetching packages for {need.target} needs {program} on this machine")
    folder = shop.new_folder()
    with shop.room((str(need.target), need.repositories)) as root:
        dnf = _Dnf(need, shop, root)
        targets = [target for package in packages for target in dnf.targets(package, installed)]
        dnf.run("install", "--downloadonly", f"--destdir={folder}", *targets)
    files = {package.name for package in need.packages if package.file}
    items = []
    for path in sorted(folder.glob("*.rpm")):
        asked = f"%{{NAME}} %{{ARCH}} {Rpm.VERSION_FORMAT}"
        name, architecture, version = shop.local.run(["rpm", "-qp", "--qf", asked, str(path)]).check().out.split()
        version = without_zero_epoch(version)
        if name in files or (name, version) in installed:
            path.unlink()
        else:
            os.utime(path, (0, 0))  # the index records it
            items.append(shop.keep(path, path.name, name, purl_of("rpm", need.target, name, version, architecture)))
    return items + _index(items, folder, shop) if items else []


def _index(packages: list[Item], folder: Path, shop: Workshop) -> list[Item]:
    """Several indexes share one pool of packages on the host."""
    same_every_time = ["--revision=0", "--set-timestamp-to-revision", "--no-database", "--simple-md-filenames"]
    command = ["createrepo_c", "-q", *same_every_time, "--general-compress-type=gz", str(folder)]
    shop.local.run(command).check()
    name = sha256("".join(item.sha256 for item in packages).encode()).hexdigest()[:12]
    return [shop.keep(path, f"{name}/repodata/{path.name}") for path in sorted((folder / "repodata").iterdir())]


class _Dnf:
    def __init__(self, need: Packages, shop: Workshop, root: Path) -> None:
        self._shop = shop
        target, options = need.target, dict(need.options)
        own = [_section(number, line) for number, line in enumerate(repositories_of(target, shop.repositories))]
        declared = [self._with_keys(each) for each in need.repositories.declared]
        (root / "dnf.conf").write_text("\n".join(["[main]\nreposdir=/dev/null\nplugins=0", *own, *declared, ""]))
        # dnf insists on root even to download.
        self._command = ["unshare", "--map-root-user"] * bool(os.geteuid())
        self._command += ["dnf", "-y", "-q", f"--config={root}/dnf.conf", f"--installroot={root}/root"]
        self._command += [
            f"--releasever={target.release}",
            f"--setopt=arch={target.processor}",
            "--setopt=ignorearch=1",
        ]
        self._command += [
            f"--setopt=module_platform_id=platform:el{target.release}",
            "--setopt=*.skip_if_unavailable=0",
        ]
        self._command += [f"--setopt=install_weak_deps={options.get('install_recommends', True)}"]
        self._command += [f"--enablerepo={options[key]}" for key in ("fromrepo", "enablerepo") if key in options]

    def _with_keys(self, repository: Repository) -> str:
        keys = " ".join(f"file://{self._shop.path_of(key).resolve()}" for key in repository.keys)
        return f"{repository.text}\ngpgkey={keys}" if keys else repository.text

    def run(self, *words: str) -> str:
        done = self._shop.local.run([*self._command, *words])
        if not done.ok:
            raise HostError(" ".join(f"dnf: {done.err[-1500:]}".split()))
        return done.out

    def _offered(self, *names: str) -> list[list[str]]:
        return [line.split() for line in self.run("repoquery", "--qf", "%{name} %{evr}\n", *names).splitlines() if line]

    def targets(self, package: Package, installed: set[tuple[str, str]]) -> list[str]:
        if package.file is not None:
            link = self._shop.new_folder() / f"{package.name}.rpm"
            link.symlink_to(self._shop.path_of(package.file).resolve())
            return [str(link)]
        if package.name == EVERY_PACKAGE:
            if not installed:
                raise HostError("what there is to upgrade can be told only from a receipt; give --receipt")
            return sorted({name for name, _ in installed} & {name for name, _ in self._offered()})
        if package.version in ("", LATEST):
            return [package.name]
        offered = [without_zero_epoch(version) for _, version in self._offered(package.name)]
        version = newest("rpm", (each for each in offered if fulfils("rpm", each, package.version)))
        if not version:
            raise HostError(f"no repository has {package.name} {package.version}")
        return [f"{package.name}-{version}"]


def _section(number: int, line: str) -> str:
    url, _, key = line.partition(" ")
    return f"[platform-{number}]\nname=platform\nbaseurl={url}\ngpgcheck={int(bool(key))}" + f"\ngpgkey={key}" * bool(
        key
    )
