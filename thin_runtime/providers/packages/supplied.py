"""Packages that the controller supplies. They are a local repository for the length of one command.

The host's own sources, lists and caches are neither changed nor used, but for the sources that the site provides.
"""

from thin_runtime.common.errors import HostError
from thin_runtime.common.site import is_provided
from thin_runtime.common.text import to_bytes
from thin_runtime.host.files import FileWriter
from thin_runtime.host.files.scratch import ScratchFolder
from thin_runtime.host.sources.offers import Offered, lay
from thin_runtime.providers.packages import database
from thin_runtime.providers.packages.account import account
from thin_runtime.providers.packages.apt import Apt
from thin_runtime.providers.packages.base import Manager
from thin_runtime.providers.packages.dnf import Dnf
from thin_runtime.providers.repos import is_true, rpm
from thin_runtime.providers.repos.apt_format import source_lists

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Mapping, Sequence

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.processes import Completed
    from thin_runtime.providers.packages.base import Transaction

_LISTS = "/var/lib/apt/lists"
_EVERY_PACKAGE = "*"


def supplied_manager(own: "type[Manager]", host: "Reader", options: "Mapping[str, Any]") -> Manager:
    if is_provided(host.opts.get("site_provides", ()), "pkg:*"):
        return own(host, options)
    kind = {Apt: _SuppliedApt, Dnf: _SuppliedDnf}.get(own) or type(own.__name__, (_Supplied, own), {})
    # The controller has heeded the choice of repository, and the host has only the one.
    manager: Manager = kind(host, {key: value for key, value in options.items() if not key.endswith("repo")})
    return manager


class _Answer(dict):  # type: ignore[type-arg]
    """The controller's: `files`, why some packages are `missing`, and patterns for the `sources` inside the site."""


class _Supplied(Manager):
    """By itself, for a manager whose packages cannot be supplied: it can only remove and hold."""

    programs: "Sequence[str]" = ()  # those that read repositories

    @property
    def answer(self) -> "Mapping[str, Any]":
        host = self.host
        answer = host.kept(_Answer) if host.context.chunks else _Answer()  # before the run, no state has named any
        if not answer:
            answer.update(host.ask("supply_pkg", installed=account(host) if host.opts["supplied"] == "live" else ""))
        return answer

    @property
    def files(self) -> "list[Offered]":
        return [Offered(self.host, *file) for file in self.answer["files"]]

    def site_sources(self) -> "list[str]":
        return []

    def redirected(self, argv: "Sequence[str]", folder: str, acting: bool) -> "list[str]":
        """Lay out the repository, with the package files that the command needs if it is `acting`."""
        raise NotImplementedError

    def refuse_missing(self, names: "Iterable[str]") -> None:
        missing = self.answer["missing"]
        reasons = [missing[name] for name in names if name in missing]
        if reasons and not self.site_sources():
            raise HostError("; ".join(dict.fromkeys(reasons)))

    def checked(self, names: "Iterable[str]") -> "list[str]":
        names, installed = super().checked(names), database(self.host)
        absent = [name for name in names if name not in installed.versions and not installed.providers(self.host, name)]
        if absent:
            self.refuse_missing(absent)
        return names

    def newer(self, names: "Sequence[str]") -> "dict[str, str]":
        self.refuse_missing(names)
        return super().newer(names)

    def upgrades(self) -> "dict[str, str]":
        self.refuse_missing([_EVERY_PACKAGE])
        return super().upgrades()

    def has_index(self) -> bool:
        return not self.site_sources() or super().has_index()

    def refresh(self, writer: "Writer") -> "dict[str, Any] | bool":
        return super().refresh(writer) if self.site_sources() else {}

    def look(self, argv: "Sequence[str]", input: bytes = b"") -> "Completed":
        if argv[0] not in self.programs:
            return super().look(argv, input)
        with ScratchFolder() as folder:
            return super().look(self.redirected(argv, folder, False), input)

    def transact(self, writer: "Writer", argv: "Sequence[str]", wait: bool = True, whole: bool = True) -> "Transaction":
        if argv[0] not in self.programs:
            return super().transact(writer, argv, wait, whole)
        with ScratchFolder() as folder:
            return super().transact(writer, self.redirected(argv, folder, True), wait, whole)

    def plainly(self, argv: "Sequence[str]") -> "Completed":
        return super().look(argv)


class _SuppliedApt(_Supplied, Apt):
    programs = ("apt-get", "apt-cache")

    def site_sources(self) -> "list[str]":
        patterns = self.answer["sources"]
        sources = [source for each in source_lists(self.host).values() for source in each.sources] if patterns else []
        return [source.line() for source in sources if source.enabled and is_provided(patterns, source.uri)]

    def redirected(self, argv: "Sequence[str]", folder: str, acting: bool) -> "list[str]":
        site = "".join(f"{line}\n" for line in self.site_sources())
        settings = {
            "Dir::Etc::SourceList": f"{folder}/sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Cache::pkgcache": "",
            "Dir::Cache::srcpkgcache": "",
            "APT::Get::List-Cleanup": "false",
        }
        if argv[-1] == "update":
            lay(folder, "sources.list", to_bytes(site))
            return [argv[0], *_as_options(settings), *argv[1:]]
        options = _as_options({**settings, "Dir::State::Lists": f"{folder}/lists", "APT::Sandbox::User": "root"})
        self._index(folder, site, options)
        command = [argv[0], *options, *argv[1:]]
        if acting:
            wanted = self.plainly([argv[0], "--print-uris", *command[1:]]).out
            for number, file in enumerate(self.files):
                if f"/{number}.deb' " in wanted:
                    lay(folder, f"packages/{number}.deb", file.pieces())
        return command

    def _index(self, folder: str, site: str, options: "Sequence[str]") -> None:
        records = "".join(f"{file.about}\nFilename: {number}.deb\n\n" for number, file in enumerate(self.files))
        source = f"deb [trusted=yes] file:{folder}/packages ./\n"
        for name, text in {"packages/Packages": records, "sources.list": source, "lists/partial/.keep": ""}.items():
            lay(folder, name, to_bytes(text))
        # Hooks of the host's, such as one that rebuilds a search index, are not for this copy.
        lay(folder, "quiet.conf", b"#clear APT::Update;\n")
        self.plainly(["apt-get", "-qq", "-c", f"{folder}/quiet.conf", *options, "update"]).check()
        if site:
            lay(folder, "sources.list", to_bytes(source + site))
            for name in set(self.host.files.names(_LISTS)) - set(self.host.files.names(f"{folder}/lists")):
                FileWriter().symlink(f"{folder}/lists/{name}", f"{_LISTS}/{name}")


def _as_options(settings: "Mapping[str, str]") -> "list[str]":
    return [word for key, value in settings.items() for word in ("-o", f"{key}={value}")]


class _SuppliedDnf(_Supplied, Dnf):
    programs = ("dnf", "yum")

    def site_sources(self) -> "list[str]":
        patterns = self.answer["sources"]
        return [
            name
            for name, settings in (rpm.listing(self.host) if patterns else {}).items()
            if is_true(settings.get("enabled", True))
            and any(is_provided(patterns, str(settings.get(key))) for key in ("baseurl", "mirrorlist", "metalink"))
        ]

    def redirected(self, argv: "Sequence[str]", folder: str, acting: bool) -> "list[str]":
        """The controller has checked the packages' signatures, for which the host may lack the keys."""
        site, files = self.site_sources(), self.files
        options = ["--disablerepo=*", *(f"--enablerepo={name}" for name in site), f"--setopt=cachedir={folder}/cache"]
        for file in files:
            if not file.about:
                lay(folder, file.address, file.pieces())
        indexes = sorted({file.address.partition("/")[0] for file in files if not file.about})
        for index in indexes:
            options += [f"--repofrompath=orch-{index},{folder}/{index}", f"--enablerepo=orch-{index}"]
            options += [f"--setopt=orch-{index}.{setting}" for setting in ("gpgcheck=0", "module_hotfixes=1")]
        if not (site or indexes):  # dnf refuses to install even a file without any repository
            lay(folder, "none/repodata/repomd.xml", b'<repomd xmlns="http://linux.duke.edu/metadata/repo"/>')
            options += [
                f"--repofrompath=orch,{folder}/none",
                "--enablerepo=orch",
                "--setopt=orch.skip_if_unavailable=1",
            ]
        command = [argv[0], *options, *argv[1:]]
        named = self.plainly(["--assumeno" if word == "-y" else word for word in command]).out.split() if acting else []
        for file in (file for file in files if file.about in named):
            lay(folder, f"pool/{file.address}", file.pieces())
            for index in indexes:
                FileWriter().symlink(f"{folder}/{index}/{file.address}", f"../pool/{file.address}")
        return command
