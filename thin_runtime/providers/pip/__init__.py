"""pip, in the host's own Python or in a virtual environment."""

import sys

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.text import to_text
from thin_runtime.providers.owners import uid_of
from thin_runtime.providers.pip.requirements import Requirement, canonical, requirements_in
from thin_runtime.providers.shell import variables_of
from thin_runtime.providers.staging import Staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.processes import Completed

_SWITCHES = {
    "upgrade": "--upgrade",
    "force_reinstall": "--force-reinstall",
    "ignore_installed": "--ignore-installed",
    "no_deps": "--no-deps",
    "no_index": "--no-index",
    "pre_releases": "--pre",
    "no_cache_dir": "--no-cache-dir",
}
_VALUES = ("log", "timeout", "target", "cert", "cache_dir", "exists_action", "trusted_host", "no_binary", "editable")
_ADDRESSES = ("index_url", "extra_index_url", "find_links", "proxy")  # may hold passwords, so they go as variables
_QUIET = {"PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C.UTF-8"}


def requirements_of(given: "Any") -> "list[Requirement]":
    """From a list whose items are text or `name: conditions`."""
    pairs = [pair for item in as_list(given) for pair in (item.items() if isinstance(item, dict) else [(item, "")])]
    found = [Requirement(f"{name}{'==' * str(rest)[:1].isdigit()}{rest or ''}") for name, rest in pairs]
    for requirement in found:
        if requirement.text[:1] in ("", "-"):
            raise HostError(f"`{requirement.text}` is not a requirement; options go in `extra_args`")
    return found


class _Listings:
    """What pip has listed since the last change, by command and user."""

    def __init__(self, host: "Reader") -> None:
        self.known: "dict[object, dict[str, str]]" = {}


class Pip:
    """`options` are the arguments of the state `pip.installed`."""

    def __init__(self, host: "Reader", options: "Mapping[str, Any]") -> None:
        self._host = host
        self._options = options
        self._place: str = options.get("bin_env") or options.get("pip_bin") or ""
        self._user = options.get("user") or options.get("runas")
        files = options.get("requirements")
        self.files: "list[str]" = [path.strip() for path in files.split(",")] if isinstance(files, str) else files or []

    def _program(self) -> "list[str]":
        place = self._place or sys.executable
        if self._host.files.kind(place, follow=True) == "directory":
            place += "/bin/python"
        if not self._host.which(place):
            raise Missing(f"there is no program {place}")
        return [place, "-m", "pip"] if place.rpartition("/")[2].startswith(("python", "pypy", "platform-")) else [place]

    def _how(self) -> "dict[str, Any]":
        addresses = {f"PIP_{key.upper()}": " ".join(as_list(self._options.get(key))) for key in _ADDRESSES}
        env = {**_QUIET, **variables_of(self._options.get("env_vars")), **{k: v for k, v in addresses.items() if v}}
        # `python -m` imports from the working folder, and another user may not be able to read ours.
        return {"cwd": self._options.get("cwd") or "/", "env": env, "user": self._user}

    def look(self, *words: str) -> "Completed":
        done = self._run(self._host.run, words)
        if "No module named pip" in done.err:
            raise Missing(f"{self._program()[0]} has no pip")
        return done

    def change(self, writer: "Writer", *words: str) -> "Completed":
        return self._run(writer.change, words, transaction=True)

    def _run(self, start: "Callable[..., Completed]", words: "Sequence[str]", **more: "Any") -> "Completed":
        program, how = self._program(), {**self._how(), **more}

        def run(words: "Sequence[str]", env: "Mapping[str, str]") -> "Completed":
            return start([*program, *words], **{**how, "env": env})

        if self._host.opts.get("supplied") and (words[0] == "install" or "--outdated" in words):
            from thin_runtime.providers.pip.supplied import run_supplied

            return run_supplied(self._host, uid_of(self._host, self._user), words, how["env"], run)
        return run(words, how["env"])

    def installed(self) -> "dict[str, str]":
        """Versions by canonical name."""
        folder = self._options.get("target") or self._site_folder()
        names = self._host.files.names(folder) if folder else []
        if folder and not any(name.endswith((".egg-info", ".egg-link", ".egg")) for name in names):
            stems = [name[: -len(".dist-info")].rpartition("-") for name in names if name.endswith(".dist-info")]
            return {canonical(name): version for name, _, version in stems}
        known, key = self._host.fact(_Listings).known, (self._place, self._user, folder)
        if key not in known:
            known[key] = {canonical(name): version for name, version in self.listing().items()}
        return known[key]

    def listing(self, *words: str, column: str = "version") -> "dict[str, str]":
        from json import loads

        target = [f"--path={self._options['target']}"] if self._options.get("target") else []
        rows = loads(self.look("list", "--format=json", *target, *words).check().out)
        return {row["name"]: row[column] for row in rows}

    def _site_folder(self) -> "str | None":
        """Where a virtual environment that sees nothing else keeps its packages."""
        root = self._place.rpartition("/bin/")[0] if self._host.which(self._place or "/") else self._place
        if not root or "include-system-site-packages = false" not in (
            self._host.files.text(f"{root}/pyvenv.cfg") or ""
        ):
            return None
        versions = self._host.files.names(f"{root}/lib")
        return f"{root}/lib/{versions[0]}/site-packages" if len(versions) == 1 else None

    def unmet(self, requirements: "Sequence[Requirement]") -> "list[Requirement]":
        """Those of `requirements`, and of the requirements files, that pip may have work to do for."""
        everything = list(requirements)
        for path in self.files:
            everything += requirements_in(self._read(path))
        everything += [Requirement(f"-e {place}") for place in as_list(self._options.get("editable"))]
        installed = self.installed()
        if self._options.get("force_reinstall") or self._options.get("ignore_installed"):
            return everything
        unmet = [requirement for requirement in everything if not requirement.is_met(installed)]
        return self._upgradable(everything) if self._options.get("upgrade") and everything and not unmet else unmet

    def _read(self, address: str) -> str:
        if "://" in address:
            return to_text(self._host.sources.open(address, skip_verify=True).read())
        text = self._host.files.text(address if address[0] == "/" else f"{self._how()['cwd']}/{address}")
        if text is None:
            raise Missing(f"the requirements file {address} does not exist")
        return text

    def _upgradable(self, requirements: "list[Requirement]") -> "list[Requirement]":
        """Before pip 22.2, which has no dry run, all of them may be."""
        done = self.look(*self.install_words(requirements), "--dry-run", "--no-deps", "--no-cache-dir")
        if not done.ok:
            return requirements
        names = {canonical(word.rpartition("-")[0]) for word in done.out.partition("Would install ")[2].split()}
        return [requirement for requirement in requirements if requirement.name in names]

    def install_words(self, requirements: "Sequence[Requirement]", files: "Sequence[str]" = ()) -> "list[str]":
        options = self._options
        words = ["install", *(switch for key, switch in _SWITCHES.items() if options.get(key))]
        words += [f"--{key.replace('_', '-')}={value}" for key in _VALUES for value in as_list(options.get(key))]
        for item in as_list(options.get("extra_args")):
            pairs = item.items() if isinstance(item, dict) else [(item,)]
            words += [str(word) for pair in pairs for word in pair]
        return [*words, *(f"--requirement={path}" for path in files), *(each.text for each in requirements)]

    def install(self, writer: "Writer", requirements: "Sequence[Requirement]") -> "Completed":
        with Staging(writer, uid_of(writer, self._user)) as staging:
            return self.change(writer, *self.install_words(requirements, self._staged(staging)))

    def uninstall(self, writer: "Writer", requirements: "Sequence[Requirement]") -> "Completed":
        with Staging(writer, uid_of(writer, self._user)) as staging:
            files = [f"--requirement={path}" for path in self._staged(staging)]
            return self.change(writer, "uninstall", "--yes", *files, *(each.name or each.text for each in requirements))

    def _staged(self, staging: Staging) -> "list[str]":
        return [staging.fetch(f"{n}.txt", path) if "://" in path else path for n, path in enumerate(self.files)]


def pinned(versions: "Mapping[str, str]", unless_in: "Mapping[str, str]") -> "list[str]":
    return sorted(f"{name}=={version}" for name, version in versions.items() if unless_in.get(name) != version)


def failure(done: "Completed") -> str:
    return f"pip exited with {done.retcode}:\n{done.out[-1500:]}\n{done.err[-3000:]}"
