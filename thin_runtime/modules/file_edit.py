"""Functions that search and edit text files."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Failed
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.common.text import to_bytes
from thin_runtime.states.edit.document import Document, compiled, lines_of, terminated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


def carried_out(writer: "Writer", plan: "Plan", dry_run: bool = False) -> "dict[str, Any]":
    """Apply a state's plan, and give its changes."""
    if dry_run and isinstance(plan, Change):
        return plan.predicted
    outcome = plan.apply(writer) if isinstance(plan, Change) else plan
    if isinstance(outcome, Failed):
        raise HostError(outcome.comment)
    return getattr(outcome, "changes", {})


def _diff(changes: "dict[str, Any]", options: "dict[str, Any]") -> "Any":
    return changes.get("diff", "") if options.get("show_changes", True) else bool(changes)


def _content(host: "Reader", path: str) -> "str | None":
    path = os.path.expanduser(path)
    return host.files.text(path) if host.files.kind(path, follow=True) == "file" else None


@function("file.search", effect=READS)
def search(
    host: "Reader",
    path: str,
    pattern: str,
    flags: "int | str | list[str]" = 8,
    bufsize: "int | str" = 1,
    ignore_if_missing: bool = False,
    multiline: bool = False,
) -> bool:
    """Whether a regular expression matches somewhere in a file. `flags` are those of the state `file.replace`."""
    from thin_runtime.states.edit.replace import flags_of

    text = _content(host, path)
    if text is None and not ignore_if_missing:
        raise Document(host, path).absence(f"the file {path} does not exist")
    expression = compiled(to_bytes(str(pattern)), flags_of(as_list(flags) + ["MULTILINE"] * multiline))
    return text is not None and expression.search(to_bytes(text)) is not None


@function("file.contains", effect=READS)
def contains(host: "Reader", path: str, text: str) -> bool:
    """Whether a file exists and holds `text`."""
    content = _content(host, path)
    return content is not None and str(text).strip() in content


@function("file.contains_regex", effect=READS)
def contains_regex(host: "Reader", path: str, regex: str, lchar: str = "") -> bool:
    """Whether a file exists and a line of it matches, once the characters in `lchar` are taken from its start."""
    expression = compiled(regex)
    return any(expression.search(line.lstrip(lchar)) for line in lines_of(_content(host, path) or ""))


@function("file.contains_glob", effect=READS)
def contains_glob(host: "Reader", path: str, glob_expr: str) -> bool:
    """Whether a file exists and its whole text matches a glob."""
    from fnmatch import fnmatchcase

    content = _content(host, path)
    return content is not None and fnmatchcase(content, glob_expr)


@function("file.grep", effect=READS)
def grep(host: "Reader", path: str, pattern: str, *opts: str) -> "dict[str, Any]":
    """Run grep on the files that the glob `path` names. It gives what `cmd.run_all` does."""
    from glob import glob

    from thin_runtime.providers.shell import words_of

    path = os.path.expanduser(path)
    options = [word for option in opts for word in words_of(option)]
    done = host.run(["grep", *options, "-e", str(pattern), "--", *(sorted(glob(path)) or [path])])
    host.retcode = done.retcode
    return {"pid": done.pid, "retcode": done.retcode, "stdout": done.out, "stderr": done.err}


def _given_lines(lines: "tuple[Any, ...]", args: "Any") -> "list[str]":
    return [f"{line}\n" for line in (lines if args is None else as_list(args))]


@function("file.append", effect=WRITES)
def append(host: "Writer", path: str, *lines: "Any", args: "Any" = None) -> str:
    """Add lines at the end of a file that exists. `args` gives them as a list."""
    document, added = Document(host, path).required(), _given_lines(lines, args)
    carried_out(host, document.plan(terminated(document.text) + "".join(added), show_changes=False))
    return f'Wrote {len(added)} lines to "{path}"'


@function("file.prepend", effect=WRITES)
def prepend(host: "Writer", path: str, *lines: "Any", args: "Any" = None) -> str:
    """Add lines at the start of a file. `args` gives them as a list."""
    document, added = Document(host, path), _given_lines(lines, args)
    carried_out(host, document.plan("".join(added) + document.text, show_changes=False))
    return f'Prepended {len(added)} lines to "{path}"'


@function("file.write", effect=WRITES)
def write(host: "Writer", path: str, *lines: "Any", args: "Any" = None) -> str:
    """Make these lines a file's whole content. `args` gives them as a list."""
    written = _given_lines(lines, args)
    host.files.write(os.path.expanduser(path), to_bytes("".join(written)))  # unread: one in /proc may only be written
    return f'Wrote {len(written)} lines to "{path}"'


@function("file.replace", effect=WRITES)
def replace(
    host: "Writer",
    path: str,
    pattern: str,
    repl: str,
    count: int = 0,
    flags: "int | str | list[str]" = 8,
    bufsize: "int | str" = 1,
    dry_run: bool = False,
    search_only: bool = False,
    preserve_inode: bool = True,
    **options: "Any",
) -> "Any":
    """Edit as the state `file.replace` does, and give the diff. `search_only` says only whether `pattern` matches."""
    from thin_runtime.states.edit.replace import replace as plan

    if search_only:
        return search(host, path, pattern, flags, ignore_if_missing=options.get("ignore_if_missing", False))
    return _diff(carried_out(host, plan(host, path, pattern, repl, count, flags, **options), dry_run), options)


@function("file.line", effect=WRITES)
def line(
    host: "Writer",
    path: str,
    content: "str | None" = None,
    match: "str | None" = None,
    mode: "str | None" = None,
    **options: "Any",
) -> "Any":
    """Edit as the state `file.line` does, and give the diff, or False. With `quiet` a missing file is no error."""
    from thin_runtime.states.edit.line import line as plan

    if options.get("quiet") and _content(host, path) is None:
        return False
    return _diff(carried_out(host, plan(host, path, content, match, mode, **options)), options) or False


@function("file.blockreplace", effect=WRITES)
def blockreplace(
    host: "Writer",
    path: str,
    marker_start: str = "#-- start managed zone --",
    marker_end: str = "#-- end managed zone --",
    content: str = "",
    dry_run: bool = False,
    append_newline: "bool | None" = False,
    **options: "Any",
) -> "Any":
    """Edit as the state `file.blockreplace` does, and give the diff."""
    from thin_runtime.states.edit.block import blockreplace as plan

    planned = plan(host, path, marker_start, marker_end, content=content, append_newline=append_newline, **options)
    return _diff(carried_out(host, planned, dry_run), options)


@function("file.comment_line", effect=WRITES)
def comment_line(
    host: "Writer", path: str, regex: str, char: str = "#", cmnt: bool = True, backup: "str | bool" = ".bak"
) -> "Any":
    """Comment the lines that match, or with `cmnt=False` uncomment them. It gives the diff, or False for none."""
    from thin_runtime.states.edit.replace import commented, uncommented

    document = Document(host, path).required()
    text = (commented if cmnt else uncommented)(document.text, regex, char)
    return carried_out(host, document.plan(text, backup=backup)).get("diff", False)


@function("file.comment", effect=WRITES)
def comment(host: "Writer", path: str, regex: str, char: str = "#", backup: "str | bool" = ".bak") -> "Any":
    """Comment the lines that match. It gives the diff, or False for none."""
    return comment_line(host, path, regex, char, True, backup)


@function("file.uncomment", effect=WRITES)
def uncomment(host: "Writer", path: str, regex: str, char: str = "#", backup: "str | bool" = ".bak") -> "Any":
    """Uncomment the lines that match. It gives the diff, or False for none."""
    return comment_line(host, path, regex, char, False, backup)
