"""Python packages, as wheels for a platform that need not be the controller's."""

import json
import re
import sys
from pathlib import Path

from orchestrator.downloads.model import Item, Platform, Wheels, shown
from orchestrator.downloads.workshop import Workshop
from thin_runtime.common.errors import HostError
from thin_runtime.host.processes import Completed
from thin_runtime.providers.pip.requirements import canonical

# The minor version of glibc, by release: of Debian, Ubuntu, and Red Hat's kin.
_GLIBC = {"11": 31, "12": 36, "13": 41, "20.04": 31, "22.04": 35, "24.04": 39, "7": 17, "9": 34, "2023": 34, "2": 26}
_USUAL_GLIBC = 28
# pip picks wheels for another Python, but judges conditions such as `python_version < "3.11"` by its own.
_PIP_AS_IF = """
import json, runpy, sys
from pip._vendor.packaging import markers
environment = {**markers.default_environment(), **json.loads(sys.argv.pop(1))}
markers.default_environment = environment.copy
runpy.run_module("pip", run_name="__main__")
"""
_QUIET = {"PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C.UTF-8"}
_SAME_EVERY_TIME = {"SOURCE_DATE_EPOCH": "315532800"}


def fetch_wheels(need: Wheels, shop: Workshop) -> list[Item]:
    """A wheel's `about` is the requirement with an address that it stands in for, if any. Raises HostError."""
    return shop.once(need, lambda folder: _Download(need, shop, folder).wheels()) if need.keys else []


class _Download:
    def __init__(self, need: Wheels, shop: Workshop, folder: Path) -> None:
        self._need = need
        self._shop = shop
        self._folder = folder

    def wheels(self) -> list[Item]:
        need, built, found = self._need, self._folder / "built", self._folder / "wheels"
        stand_ins = {text: self._built_from(text) for text in need.requirements if "://" in text}
        wanted = [str(stand_ins.get(text, text)) for text in need.requirements]
        for address, given in need.files:
            path = self._shop.path_of(given)
            if re.search(r"^\s*(?!#|--?(i|f|extra-index|index|find))\S.*://", path.read_text(errors="replace"), re.M):
                raise HostError(f"{shown(address)} has a requirement with an address; name that one in a state")
            wanted.append(f"--requirement={path}")
        download = ["download", f"--dest={found}", "--only-binary=:all:", *_selection(need.target), *need.switches]
        done = self._pip(*download, *wanted)
        # A project that publishes no wheel is built here. That serves the hosts if it comes out pure.
        if not done.ok and self._pip("wheel", f"--wheel-dir={built}", *need.switches, *wanted).ok:
            for path in set(built.iterdir()) - set(built.glob("*-none-any.whl")):
                path.unlink()
            done = self._pip(*download, f"--find-links={built}", *wanted)
        _check(done, f"pip has no wheels for {need.platform}")
        stands_for = {path.name: text for text, path in stand_ins.items()}
        return [
            self._shop.keep(path, path.name, stands_for.get(path.name, ""), _purl(path.name))
            for path in sorted(found.glob("*.whl"))
        ]

    def _built_from(self, requirement: str) -> Path:
        folder = self._shop.new_folder()
        listing = self._shop.written([requirement.encode()])  # its address may hold a password
        _check(self._pip("wheel", "--no-deps", f"--wheel-dir={folder}", "-r", str(listing)), "pip cannot build it")
        for wheel in folder.glob("*.whl"):
            return wheel
        raise HostError(f"pip made no wheel of {shown(requirement)}")

    def _pip(self, *words: str) -> Completed:
        target = self._need.target
        markers = {
            "python_version": target.python,
            "python_full_version": f"{target.python}.99",
            "platform_machine": target.processor,
            "platform_system": "Linux",
            "sys_platform": "linux",
        }
        variables = {**_QUIET, **_SAME_EVERY_TIME, **dict(self._need.variables)}
        done = self._shop.local.run(
            [sys.executable, "-c", _PIP_AS_IF, json.dumps(markers), *words], env=variables, cwd="/"
        )
        if "No module named 'pip'" in done.err:
            raise HostError(f"fetching wheels needs pip in orch's own Python; run `{sys.executable} -m ensurepip`")
        return done


def _check(done: Completed, what: str) -> None:
    if not done.ok:
        errors = [line[:300] for line in done.err.splitlines() if line.startswith("ERROR")]
        raise HostError(f"{what}: {' '.join(errors[-2:]) or done.err[-1000:]}")


def _selection(target: Platform) -> list[str]:
    """pip does not take a newer manylinux to include the older ones, so all are named."""
    if not re.fullmatch(r"3\.\d+", target.python):
        raise HostError(f"`{target.python}` is not a version of Python 3, such as 3.11")
    glibc = _GLIBC.get(target.release, _USUAL_GLIBC)
    systems = [*(f"manylinux_2_{minor}" for minor in range(glibc, 4, -1)), "manylinux2014"]
    systems = ["musllinux_1_2", "musllinux_1_1"] if target.family == "Alpine" else systems
    tags = [f"--platform={system}_{target.processor}" for system in systems]
    return ["--implementation=cp", f"--python-version={target.python}.99", *tags]


def _purl(wheel: str) -> str:
    name, version, *_ = wheel.split("-")
    return f"pkg:pypi/{canonical(name)}@{version.replace('+', '%2B')}"
