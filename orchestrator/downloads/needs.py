"""What one host's low state will download. The same reading fills a bundle, and limits what that host is served."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.compiler.lowstate import Chunk, LowState
from orchestrator.downloads.files import GIT_STATES, Files, addresses_in
from orchestrator.downloads.model import (
    EVERY_PACKAGE,
    LATEST,
    Given,
    Need,
    Package,
    Packages,
    Platform,
    Web,
    Wheels,
    shown,
)
from orchestrator.downloads.repositories import Declared, key_addresses
from orchestrator.fileserver.shelf import SCHEME, texts_in
from orchestrator.render.scope import Scope
from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.site import address_in, is_provided, is_remote
from thin_runtime.host.sources import URL_SCHEMES
from thin_runtime.providers.packages.wanted import pairs_of
from thin_runtime.providers.pip import requirements_of

_NAME_IS_SOURCE = ("cmd.script", "cmd.wait_script", "cron.file")
_SINGLE_FILES = ("signature", "source_hash_sig", "debconf")
_PACKAGE_STATES = ("pkg.installed", "pkg.latest", "pkg.uptodate")
_PIP_STATES = ("pip.installed", "virtualenv.managed", "virtualenv.manage")
_PIP_ADDRESSES = ("index_url", "extra_index_url", "find_links")
_PIP_SWITCHES = {"no_deps": "--no-deps", "pre_releases": "--pre", "no_index": "--no-index"}
_COMMANDS = ("name", "unless", "onlyif")
_DOWNLOADING = re.compile(
    r"\b(curl|wget|git +(clone|fetch|pull)|(apt(-get)?|dnf|yum|pip[\d.]*|npm|gem|cargo|go)( +-\S+)* +install)\b"
)
_FETCHING_FUNCTION = re.compile(r"(pkg\.(install|upgrade)|pip\.install|git\.(clone|fetch|pull)|cp\.\w+|http\.query)")


@dataclass(frozen=True, slots=True)
class Want:
    """Of `choices`, the first that can be had is enough. If it is `optional`, the state can do without."""

    position: int
    choices: tuple[Need, ...]
    optional: bool = False


class Needs:
    """Made under `bridged`. `doubts` say what cannot be worked out, each with the position of its state.

    `site_repositories` are patterns for the package sources that the host is to go on using. `site_states` are the
    positions of the pip states that the site provides for.
    """

    def __init__(self, scope: Scope, low: LowState, site_provides: Sequence[str]) -> None:
        self._files = Files(scope, low)
        self._patterns = site_provides
        self._chunks = low.chunks
        self.platform = Platform.of(scope.grains)
        self.wants: list[Want] = []
        self.doubts: list[tuple[int, str]] = []
        self.site_states: set[int] = set()
        self.declared = Declared(self._files, site_provides)
        self.site_repositories = list(site_provides)
        self._read_repositories(scope.grains)
        for self._position, chunk in enumerate(low.chunks):
            try:
                self._read(chunk)
            except HostError as error:
                self._doubt(str(error))

    def _read_repositories(self, grains: dict[str, Any]) -> None:
        chunks = [chunk for chunk in self._chunks if chunk.function == "pkgrepo.managed"]
        with suppress(HostError):  # reading that state raises it again, or the host does
            if self.platform.family == "Debian":
                self.declared.for_apt(chunks, grains)
            else:
                self.declared.for_dnf(chunks)
        self.site_repositories += map(glob.escape, self.declared.at_site)

    def _doubt(self, words: str) -> None:
        self.doubts.append((self._position, words))

    def _want(self, *choices: Need, optional: bool = False) -> None:
        if choices:
            self.wants.append(Want(self._position, choices, optional))

    def _is_outside(self, address: str) -> bool:
        return address.startswith(URL_SCHEMES) and not is_provided(self._patterns, address)

    def _reachable(self, address: str, chunk: Chunk) -> Given | None:
        """A file that the controller can read. If it is at a URL, the host will want it too."""
        given = self._files.at(address, chunk)
        if isinstance(given, Web) and not self._is_outside(given.url):
            return None
        if isinstance(given, Web) and address == given.url:
            self._want(given)
        return given

    def _read(self, chunk: Chunk) -> None:
        function, arguments = chunk.function, chunk.arguments
        self._note_unforeseeable(chunk)
        for address in (str(arguments.get(key)) for key in _SINGLE_FILES if key in arguments):
            self._reachable(address, chunk)
        if function in _PACKAGE_STATES:
            self._packages(chunk)
        elif function in _PIP_STATES:
            self._wheels(chunk)
        elif function in GIT_STATES:
            if is_remote(chunk.name) and not is_provided(self._patterns, chunk.name):
                self._want(self._files.repository(chunk))
        elif function == "pkgrepo.managed":
            self._repository_keys(chunk)
        elif function.startswith(("file.", "archive.", "cmd.", "cron.", "ssh_auth.", "debconf.")):
            self._sources(chunk)

    def _note_unforeseeable(self, chunk: Chunk) -> None:
        arguments = chunk.arguments
        commands = [arguments.get(key) for key in _COMMANDS if key != "name" or chunk.function.startswith("cmd.")]
        if found := _DOWNLOADING.search("\n".join(texts_in(commands))):
            self._doubt(f"its command runs `{found[0]}`, and what a command downloads cannot be foreseen")
        if chunk.function.startswith("module."):
            for function in filter(_FETCHING_FUNCTION.fullmatch, texts_in(arguments)):
                self._doubt(f"it calls {function}; only what states name can be foreseen")
        places = [arguments.get(key) for key in ("name", "source", "sources", "pkgs", "requirements")]
        if not chunk.function.startswith(("cmd.", "test.")) and "__slot__:" in repr(places):
            raise HostError("a slot gives its name or source, which only the host can fill in")

    def _sources(self, chunk: Chunk) -> None:
        arguments = chunk.arguments
        given = arguments.get("source") or (chunk.name.split()[:1] if chunk.function in _NAME_IS_SOURCE else None)
        choices, optional = [], False
        for address, own_hash in addresses_in(given):
            if self._is_outside(address):
                choices.append(self._web(address, own_hash or arguments.get("source_hash"), chunk))
            elif not address.startswith(SCHEME) or self._files.at(address, chunk):
                optional = True  # a fall-back that the host may have
                if address.startswith(SCHEME):
                    break
        self._want(*choices, optional=optional)
        hashes = as_list(arguments.get("source_hashes"))
        for number, (address, _) in enumerate(addresses_in(arguments.get("sources"))):
            if self._is_outside(address):
                self._want(self._web(address, hashes[number] if number < len(hashes) else None, chunk))

    def _web(self, url: str, given_hash: Any, chunk: Chunk) -> Web:
        arguments, name = chunk.arguments, chunk.name
        text = "" if arguments.get("skip_verify") else str(given_hash or "")
        verify_ssl = arguments.get("verify_ssl") is not False
        if not (text.startswith("/") or "://" in text):
            return Web(url, text, (), verify_ssl)
        names = str(arguments.get("source_hash_name") or ""), posixpath.basename(shown(url)), shown(url), name
        return Web(url, self._reachable(text, chunk) or "", (*names, posixpath.basename(name)), verify_ssl)

    def _repository_keys(self, chunk: Chunk) -> None:
        if self.platform.family != "Debian":
            return
        addresses = key_addresses(chunk)
        for address in addresses:
            self._reachable(address, chunk)
        if not (addresses or chunk.arguments.get("key_text")) and "ppa" in (
            *chunk.arguments,
            chunk.name.partition(":")[0],
        ):
            raise HostError("the key of a PPA must be named, with `keyid` and `keyserver` or with `key_url`")

    def _packages(self, chunk: Chunk) -> None:
        arguments, packages = chunk.arguments, []
        for name, address in pairs_of("sources", arguments.get("sources") or ()):
            if file := self._reachable(str(address), chunk):
                packages.append(Package(name, file=file))
            else:
                self._doubt(f"the dependencies of {shown(str(address))} cannot be read from here")
        for name, version in () if arguments.get("sources") else self._named_packages(chunk):
            if is_provided(self._patterns, f"pkg:{name}"):
                self.site_repositories.append("*")
            else:
                packages.append(Package(name, version))
        options = {key: arguments.get(key) for key in ("install_recommends", "fromrepo", "enablerepo")}
        options["fromrepo"] = options["fromrepo"] or arguments.get("repo")
        chosen = tuple((key, ",".join(map(str, as_list(value)))) for key, value in options.items() if value is not None)
        if packages:
            self._want(Packages(tuple(packages), self.platform, self.declared.repositories, chosen))

    @staticmethod
    def _named_packages(chunk: Chunk) -> Iterator[tuple[str, str]]:
        arguments = chunk.arguments
        alone = {EVERY_PACKAGE: None} if chunk.function == "pkg.uptodate" else {chunk.name: arguments.get("version")}
        for text, given in pairs_of("pkgs", alone if arguments.get("pkgs") is None else arguments["pkgs"]):
            name, _, inline = text.partition("=")
            version = str(given or inline).strip()
            if not re.fullmatch(r"[A-Za-z0-9][\w+.:()-]*(?<!-)", name) and name not in alone.keys() & {EVERY_PACKAGE}:
                raise HostError(f"`{name}` is not the name of a package")
            yield name, version if chunk.function == "pkg.installed" else LATEST

    def _wheels(self, chunk: Chunk) -> None:
        options = {key.removeprefix("pip_"): value for key, value in chunk.arguments.items()}
        files = options.get("requirements") or []
        files = [each.strip() for each in files.split(",")] if isinstance(files, str) else list(map(str, files))
        by_name = chunk.function == "pip.installed" and options.get("pkgs") is None
        ignored = chunk.function == "pip.installed" and (files or options.get("editable"))
        named = requirements_of([] if ignored else chunk.name if by_name else options.get("pkgs"))
        given = [self._requirements_file(address, options, chunk) for address in files]
        addresses = {key: [str(each) for each in as_list(options.get(key))] for key in _PIP_ADDRESSES}
        places = [*(f"pip:{each.name}" for each in named), "pip:", *addresses["index_url"]]
        if any(is_provided(self._patterns, place) for place in places) or _needs_no_network(options):
            self.site_states.add(self._position)
            return
        on_host = [each.text for each in named if self._is_at_site(each.text)]
        unread = [address for address, file in zip(files, given, strict=True) if file is None]
        for place in [*on_host, *unread, *as_list(options.get("editable"))]:
            self._doubt(f"what {shown(str(place))} requires cannot be read from here")
        outside = {key: " ".join(filter(self._is_outside, each)) for key, each in addresses.items()}
        outside["trusted_host"] = " ".join(map(str, as_list(options.get("trusted_host"))))
        self._want(
            Wheels(
                tuple(each.text for each in named if each.text not in on_host),
                replace(self.platform, python=self._python_of(chunk) or self.platform.python),
                tuple((address, file) for address, file in zip(files, given, strict=True) if file is not None),
                tuple(switch for key, switch in _PIP_SWITCHES.items() if options.get(key)),
                tuple((f"PIP_{key.upper()}", value) for key, value in outside.items() if value),
            )
        )

    def _is_at_site(self, requirement: str) -> bool:
        address = address_in(requirement)
        return (
            is_provided(self._patterns, address)
            if address
            else requirement.startswith(("/", ".")) or "file:" in requirement
        )

    def _requirements_file(self, address: str, options: dict[str, Any], chunk: Chunk) -> Given | None:
        return self._reachable(
            address if "://" in address else posixpath.join(options.get("cwd") or "/", address), chunk
        )

    def _python_of(self, chunk: Chunk) -> str:
        """The version, if the state's program or the one that makes its environment has that in its name."""
        place = str(chunk.arguments.get("bin_env") or chunk.arguments.get("pip_bin") or chunk.name)
        makers = [each for each in self._chunks if each.function in _PIP_STATES[1:]]
        programs = [str(each.arguments.get("python")) for each in makers if f"{place}/".startswith(f"{each.name}/")]
        found = re.search(r"(?:python|pip|versions/)(3\.\d+)", " ".join([*programs, place]))
        return found[1] if found else ""


def _needs_no_network(options: dict[str, Any]) -> bool:
    return bool(options.get("no_index")) and not any(
        is_remote(str(each)) for each in as_list(options.get("find_links"))
    )
