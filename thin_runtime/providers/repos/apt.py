"""apt's sources, with their keys."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.repos import edit, is_true, words_of
from thin_runtime.providers.repos.apt_format import FOLDER, MAIN_LIST, SourceList, parse_line, source_lists

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Change
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.repos.apt_format import Source


def _ppa_of(name: str, given: "Mapping[str, Any]") -> str:
    ppa = str(given.get("ppa") or (name if name.startswith("ppa:") else "")).replace("ppa:", "", 1)
    return ppa if not ppa or "/" in ppa else f"{ppa}/ppa"


def source_of(host: "Reader", name: str, given: "Mapping[str, Any]") -> "Source | None":
    """The source that a line or a PPA gives, with the other arguments laid over it."""
    ppa = _ppa_of(name, given)
    if ppa:
        if host.grains.get("os") == "Debian":
            raise HostError("a PPA holds packages for Ubuntu, and this host runs Debian")
        name = f"deb https://ppa.launchpadcontent.net/{ppa}/ubuntu {host.grains['oscodename']} main"
    source = parse_line(name)
    if source is None:
        return None
    source.suite = str(given.get("dist") or source.suite)
    source.components = words_of(given.get("comps")) or source.components
    options = {"arch": ",".join(words_of(given.get("architectures"))), "signed-by": given.get("signedby")}
    options["trusted"] = "yes" if is_true(given.get("trusted")) else ""
    source.options.update({key: value for key, value in options.items() if value})
    source.enabled = source.enabled and given.get("enabled", True)
    source.comment = " ".join(str(line).lstrip("# ") for line in as_list(given.get("comments"))) or source.comment
    return parse_line(source.line())


def _agree(found: "Source", wanted: "Source") -> bool:
    def settings(source: "Source") -> object:
        options = {key: sorted(value.split(",")) for key, value in source.options.items()}
        return source.enabled, sorted(source.components), options

    return settings(found) == settings(wanted) and wanted.comment in ("", found.comment)


def _place(lists: "dict[str, SourceList]", wanted: "Source", path: str) -> "tuple[SourceList, Source | None] | None":
    """Put the source in, and give the list that changed and what it replaced. None if it is there."""
    alike = [(each, found) for each in lists.values() for found in each.sources if found.is_like(wanted)]
    # Of those that are switched off, one in another file is somebody's comment.
    alike = [pair for pair in alike if pair[1].enabled] or [
        pair for pair in alike if pair[0].path == path or not wanted.enabled
    ]
    if not alike:
        lists[path].add(wanted)
        return lists[path], None
    home, found = next((pair for pair in alike if _agree(pair[1], wanted)), alike[0])
    if home.is_deb822:  # a stanza has fields that no line can give, and no comment of its own
        wanted.options, wanted.comment = {**found.options, **wanted.options}, ""
    if _agree(found, wanted):
        return None
    home.replace(found, wanted)
    return home, found


def manage(host: "Reader", name: str, given: "Mapping[str, Any]") -> "list[Change | None]":
    wanted, ppa = source_of(host, name, given), _ppa_of(name, given)
    if wanted is None:
        raise Missing(f"`{name}` is not a source: it must be like `deb [OPTIONS] URI SUITE COMPONENT...`")
    if given.get("clean_file") and not given.get("file"):
        raise HostError("`clean_file` needs `file`")
    path = given.get("file") or (f"{FOLDER}/{ppa.replace('/', '-')}-{wanted.suite}.list" if ppa else MAIN_LIST)
    lists = source_lists(host)
    own = lists.setdefault(path, SourceList(path, host.files.text(path) or ""))
    texts: "dict[str, str | None]" = {}
    if given.get("clean_file") and (len(own.sources) > 1 or not all(each.is_like(wanted) for each in own.sources)):
        lists[path], texts[path] = SourceList(path, ""), ""
    changes: "dict[str, Any]" = {"repo": f"ppa:{ppa}" if ppa else name}
    placed = _place(lists, wanted, path)
    if placed:
        texts[placed[0].path] = placed[0].text
        if placed[1]:
            old, new = placed[1].described(), wanted.described()
            changes = {key: {"old": old[key], "new": new[key]} for key in new if old[key] != new[key]} or changes
    steps = [edit(host, texts, f"configure the source in {', '.join(texts)}", changes)]
    if wanted.enabled and (ppa or any(given.get(key) for key in ("key_url", "key_text", "keyid"))):
        from thin_runtime.providers.repos.apt_keys import trust

        steps.insert(0, trust(host, wanted, {**given, "ppa": ppa}, bool(placed)))  # a source without its key breaks apt
    return steps


def remove(host: "Reader", name: str, given: "Mapping[str, Any]") -> "list[Change | None]":
    unwanted, ppa = source_of(host, name, given), _ppa_of(name, given)
    texts: "dict[str, str | None]" = {}
    for each in source_lists(host).values() if unwanted else ():
        if unwanted and _take_out(each, unwanted, bool(ppa)):
            texts[each.path] = each.text if each.sources or each.path == MAIN_LIST else None
    steps = [edit(host, texts, f"remove the source from {', '.join(texts)}", {"repo": f"ppa:{ppa}" if ppa else name})]
    if given.get("keyid"):
        from thin_runtime.providers.repos.apt_keys import distrust

        steps.append(distrust(host, unwanted, given["keyid"]))
    return steps


def _take_out(sources: SourceList, unwanted: "Source", with_source_code: bool) -> bool:
    """A source keeps its other components. One for other architectures is another source."""
    before, architectures = sources.text, set(unwanted.described()["architectures"])
    for found in sources.sources:
        if with_source_code:
            unwanted.type = found.type
        if found.is_like(unwanted) and set(found.described()["architectures"]) == architectures:
            found.components = [name for name in found.components if name not in unwanted.components]
            sources.replace(found, found if found.components else None)
    return sources.text != before


def listing(host: "Reader") -> "dict[str, Any]":
    found: "dict[str, Any]" = {}
    for each in source_lists(host).values():
        for source in each.sources:
            found.setdefault(source.uri, []).append({**source.described(), "file": each.path})
    return found


def describe(host: "Reader", name: str) -> "dict[str, Any]":
    wanted = source_of(host, name, {})
    pairs = ((each.path, source) for each in source_lists(host).values() for source in each.sources)
    return next(({**found.described(), "file": path} for path, found in pairs if wanted and found.is_like(wanted)), {})
