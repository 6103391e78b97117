"""The package repositories that a host's states declare, by `pkgrepo.managed` or as files."""

import configparser
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from orchestrator.compiler.lowstate import Chunk
from orchestrator.downloads.files import Files
from orchestrator.downloads.model import Given, InTree, Repositories, Repository
from thin_runtime.common.binding import as_list
from thin_runtime.common.site import is_provided, is_remote
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.repos import apt, apt_keys, is_true, words_of
from thin_runtime.providers.repos.apt_format import FOLDER, Source, SourceList

_DNF_SETTINGS = ("baseurl", "mirrorlist", "metalink", "gpgcheck", "enabled", "priority", "exclude", "module_hotfixes")
_DNF_LOGIN = ("username", "password", "sslverify")


def _text(given: Given) -> str:
    data = Path(given.location).read_bytes() if isinstance(given, InTree) else given
    return to_text(data) if isinstance(data, bytes) else ""


def key_addresses(chunk: Chunk) -> list[str]:
    """Where apt's `pkgrepo.managed` gets its keys."""
    arguments = chunk.arguments
    if arguments.get("keyid") and arguments.get("keyserver"):
        ids = apt_keys.key_ids(arguments["keyid"])
        return [apt_keys.keyserver_address(str(arguments["keyserver"]), each) for each in ids]
    return [str(arguments["key_url"])] if arguments.get("key_url") else []


class Declared:
    """`at_site` lists the addresses of those that only the hosts can reach."""

    def __init__(self, files: Files, site_provides: Sequence[str]) -> None:
        self._files = files
        self._site_provides = site_provides
        self._declared: list[Repository] = []
        self._further: list[tuple[str, Given]] = []
        self.at_site: list[str] = []

    @property
    def repositories(self) -> Repositories:
        return Repositories(tuple(self._declared), tuple(self._further))

    def _add(self, address: str, repository: Repository) -> None:
        if is_remote(address) and not is_provided(self._site_provides, address):
            self._declared.append(repository)
        else:
            self.at_site.append(address)

    def for_apt(self, chunks: Sequence[Chunk], grains: dict[str, Any]) -> None:
        """Raises HostError."""
        for chunk in chunks:
            given = chunk.arguments
            enabled = is_true(given.get("enabled", True)) and not is_true(given.get("disabled"))
            source = apt.source_of(cast(Any, SimpleNamespace(grains=grains)), chunk.name, {**given, "enabled": enabled})
            keys = [self._files.at(address, chunk) for address in key_addresses(chunk)]
            if source is not None:
                self._apt_source(source, [*keys, to_bytes(str(given.get("key_text") or ""))], chunk)
        for path, given_file in self._files.below(FOLDER):
            for source in SourceList(path, _text(given_file)).sources:
                self._apt_source(source, [], None)
        for folder in ("trusted.gpg.d", "preferences.d"):
            found = self._files.below(f"/etc/apt/{folder}")
            self._further += [(path.removeprefix("/etc/apt/"), content) for path, content in found]

    def _apt_source(self, source: Source, keys: list[Given | None], chunk: Chunk | None) -> None:
        signed_by = source.options.get("signed-by", "")
        if "\n" in signed_by:  # the key itself, in which a dot stands for an empty line
            keys = [to_bytes("\n".join(line.strip(" .") for line in source.options.pop("signed-by").splitlines()))]
        elif not any(keys):
            keys = [self._files.at(path, chunk) for path in signed_by.split(",") if path.startswith("/")]
        if source.enabled and source.type == "deb":
            self._add(source.uri, Repository(source.line(), tuple(filter(None, keys))))

    def for_dnf(self, chunks: Sequence[Chunk]) -> None:
        sections = [(chunk.name, dict(chunk.arguments)) for chunk in chunks]
        for _, settings in sections:
            settings["enabled"] = is_true(settings.get("enabled", True)) and not is_true(settings.get("disabled"))
        for name, settings in [*sections, *self._repo_files()]:
            words = {key: " ".join(" ".join(map(str, as_list(value))).split()) for key, value in settings.items()}
            lines = [f"{key}={words[key]}" for key in (*_DNF_SETTINGS, *_DNF_LOGIN) if words.get(key)]
            addresses = words_of(settings.get("gpgkey"))
            keys = [None if "$" in address else self._files.at(address, None) for address in addresses]
            lines += [f"gpgkey={' '.join(addresses)}"] * (not all(keys))  # dnf fills in its variables
            address = next(filter(None, map(words.get, _DNF_SETTINGS[:3])), None)
            if address:
                text = "\n".join([f"[{name}]", f"name={name}", *lines])
                self._add(address.split()[0], Repository(text, tuple(filter(None, keys)) if all(keys) else ()))

    def _repo_files(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for _, given in self._files.below("/etc/yum.repos.d"):
            parser = configparser.RawConfigParser(strict=False)
            with suppress(configparser.Error):  # dnf on the host will say what is wrong
                parser.read_string(_text(given))
            yield from ((name, dict(parser[name])) for name in parser.sections())
