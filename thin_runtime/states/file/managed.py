"""States for a file's whole content."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import CONTENT_ARGUMENTS
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_text
from thin_runtime.host.sources import Accumulators, Sources
from thin_runtime.providers.owners import Access
from thin_runtime.providers.paths import absolute
from thin_runtime.providers.wholefile import WholeFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Change, Plan
    from thin_runtime.host.access import Reader
    from thin_runtime.host.sources import Content
    from thin_runtime.providers.signatures import Signers

FOR_WINDOWS = ("win_owner", "win_perms", "win_deny_perms", "win_inheritance", "win_perms_reset")


@state("file.managed", ignores=("env", "keep_source", *FOR_WINDOWS))
def managed(
    host: "Reader",
    name: str,
    source: "str | list[str | dict[str, str]] | None" = None,
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    skip_verify: bool = False,
    verify_ssl: bool = True,
    use_etag: bool = False,
    signature: "str | bool | None" = None,
    source_hash_sig: "str | bool | None" = None,
    signed_by_any: "str | list[str] | None" = None,
    signed_by_all: "str | list[str] | None" = None,
    keyring: "str | None" = None,
    gnupghome: "str | None" = None,
    sig_backend: str = "gpg",
    contents: "Any" = None,
    contents_pillar: "str | list[str] | None" = None,
    contents_grains: "str | list[str] | None" = None,
    contents_newline: bool = True,
    contents_delimiter: str = ":",
    allow_empty: bool = True,
    encoding: "str | None" = None,
    encoding_errors: str = "strict",
    template: "str | None" = None,
    context: "dict[str, Any] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    user: "str | int | None" = None,
    owner: "str | int | None" = None,
    group: "str | int | None" = None,
    mode: "str | int | None" = None,
    attrs: "str | None" = None,
    selinux: "dict[str, str] | None" = None,
    makedirs: bool = False,
    dir_mode: "str | int | None" = None,
    replace: bool = True,
    create: bool = True,
    follow_symlinks: bool = True,
    backup: "str | bool | None" = None,
    check_cmd: "str | list[str] | None" = None,
    tmp_dir: "str | None" = None,
    tmp_ext: str = "",
    show_changes: bool = True,
    show_diff: bool = True,
    new_file_diff: bool = False,
    ignore_ordering: bool = False,
    ignore_whitespace: bool = False,
    ignore_comment_characters: "str | list[str] | None" = None,
    **variables: "Any",
) -> "Plan":
    """Make sure that the file `name` has this content, owner and mode.

    The content comes from one of `source`, `contents`, `contents_pillar` and `contents_grains`. With none of them,
    or with `replace: false`, a file that exists keeps its own; with `create: false` a missing one stays missing.
    `source` is a salt:// address, a path on the host or a URL, or a list of which the first that exists counts.
    A URL needs `source_hash`, `skip_verify` or `use_etag`. `signature` and `source_hash_sig` give the address of a
    GnuPG signature on the source or on its file of hashes, or are true if that file holds its own. The keys come
    from `keyring` or `gnupghome`, and `signed_by_any` and `signed_by_all` list their fingerprints.

    `template: jinja` renders the content with `defaults`, `context` and any further arguments as variables.
    `mode: keep` takes the source's mode. `owner` is another name for `user`. `makedirs` makes missing folders, with
    `dir_mode`. `follow_symlinks: false` replaces a link at `name` instead of writing to its target.

    `check_cmd` is run with the path of a copy of new content (in `tmp_dir`, ending in `tmp_ext`), and the file is
    left alone unless it succeeds. `backup: minion` keeps the old content in the host's state folder. `attrs` are
    chattr's letters, and `selinux` takes `seuser`, `serole`, `setype` and `serange`.

    With `ignore_ordering`, `ignore_whitespace` or `ignore_comment_characters`, new content that differs only in the
    order of its lines, the space around them, or comments is written, but sets off no `watch` or `onchanges`.
    """
    arguments = {**locals(), **variables}
    del arguments["host"], arguments["variables"]
    path, keep_mode = absolute(name), str(mode).lower() == "keep"
    has_content = _has_content(arguments, keep_mode)
    if not create and host.files.kind(path, follow=True) != "file":
        return Unchanged(f"{path} does not exist, and is not to be created")
    access = Access(host, owner if user is None else user, group, None if keep_mode else mode)
    check = None
    if check_cmd:
        from thin_runtime.providers.file_checks import CommandCheck

        check = CommandCheck(check_cmd, path, tmp_dir, tmp_ext)
    file = WholeFile(host, path, access, makedirs, dir_mode, backup, follow_symlinks, check, new_file_diff)
    content: "Content | None" = None
    if has_content and (replace or file.status is None):
        sources = Sources(host, arguments)
        if source:
            sources.signed_part = _signers(host, arguments).signed_part if source_hash_sig else None
            content = sources.open(source, source_hash, skip_verify, source_hash_name, verify_ssl, path, use_etag)
        else:
            content = sources.contents()
    if content and signature and not content.is_at(host.files, path):
        _signers(host, arguments).verify(content, signature)
    if content and keep_mode:
        file.access = access.with_mode(content.mode)
    steps = file.steps(content)
    if steps[-1] and content and (ignore_ordering or ignore_whitespace or ignore_comment_characters):
        steps[-1].triggers = _differs_in_substance(host, file, content, arguments)
    if attrs is not None or selinux:
        steps = _with_marks(host, path, attrs, selinux, file.status is not None, steps)
    return combine(steps, f"{path} is as wanted")


def _differs_in_substance(host: "Reader", file: WholeFile, content: "Content", arguments: "Mapping[str, Any]") -> bool:
    from thin_runtime.providers.diffs import LARGEST

    def substance(data: bytes) -> "list[str]":
        lines = to_text(data).splitlines()
        for mark in as_list(arguments["ignore_comment_characters"]):
            cut = (line.partition(str(mark)) for line in lines)
            lines = [text.rstrip() if comment else text for text, comment, _ in cut if text.strip() or not comment]
        if arguments["ignore_whitespace"]:
            lines = [line.strip() for line in lines if line.strip()]
        return sorted(lines) if arguments["ignore_ordering"] else lines

    if file.status is None or file.status.st_size > LARGEST or file.access.differences(file.status):
        return True
    new = content.read_if_small(LARGEST)
    return new is None or substance(new) != substance(host.files.read(absolute(arguments["name"])))


def _signers(host: "Reader", arguments: "Mapping[str, Any]") -> "Signers":
    from thin_runtime.providers.signatures import Signers

    return Signers(host, arguments)


def _has_content(arguments: "Mapping[str, Any]", keep_mode: bool) -> bool:
    given = [key for key in CONTENT_ARGUMENTS if arguments[key] is not None] + ["source"] * bool(arguments["source"])
    if not given and arguments["source"] == []:
        raise HostError("`source` is an empty list")
    if len(given) > 1:
        raise HostError(f"only one of `{'` and `'.join(given)}` can be given")
    if keep_mode and given not in ([], ["source"]):
        raise HostError("`mode: keep` needs a `source` whose mode can be kept")
    if arguments["source_hash_sig"] and ("/" not in str(arguments["source_hash"]) or arguments["skip_verify"]):
        raise HostError("`source_hash_sig` needs a file of hashes as `source_hash`, and no `skip_verify`")
    if arguments["signature"] and arguments["template"]:
        raise HostError("a template cannot have a `signature`; sign its file of hashes instead")
    for key in ("context", "defaults"):
        if arguments[key] and not isinstance(arguments[key], dict):
            raise HostError(f"`{key}` must be a mapping")
    return bool(given)


def _with_marks(
    host: "Reader",
    path: str,
    attrs: "str | None",
    selinux: "dict[str, str] | None",
    exists: bool,
    steps: "list[Change | None]",
) -> "list[Change | None]":
    from thin_runtime.providers.file_checks import set_label, with_attributes

    steps = [*steps, set_label(host, path, selinux, exists) if selinux else None]
    return steps if attrs is None else with_attributes(host, path, str(attrs), exists, steps)


@state("file.accumulated")
def accumulated(host: "Reader", name: str, filename: str, text: "Any") -> "Plan":
    """Gather `text` for the file `filename`. Its template sees `accumulator[name]`; `file.blockreplace` adds it too.

    The state that writes the file must come after this one, by `require_in` or `watch_in`.
    """
    if text is None:
        raise HostError("there is no `text` to gather")
    if host.chunk and not host.chunk.files.get("gathered_for"):
        raise HostError(f"no file state waits for the accumulator {name}: give it `require_in` or `watch_in`")
    gathered = host.kept(Accumulators).setdefault(filename, {}).setdefault(name, [])
    for item in as_list(text):
        if item not in gathered:
            gathered.append(item)
    return Unchanged(f"gathered text for {filename}")
