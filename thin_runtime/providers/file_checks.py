"""The rarer demands on a managed file: `check_cmd`, `attrs` and `selinux`."""

import os

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Failed, combine
from thin_runtime.common.text import to_bytes, to_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Outcome
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.sources import Content

_ATTRIBUTES = "aAcCdDijPsStTu"  # not `e`, which the file system sets and nobody can clear
_LABEL = "security.selinux"
_LABEL_PARTS = {"seuser": "User", "serole": "Role", "setype": "Type", "serange": "Range"}


class CommandCheck:
    """Runs `check_cmd` with the path of a private copy of the new content as its last word."""

    def __init__(self, commands: "Any", path: str, tmp_dir: "str | None", tmp_ext: "str | None") -> None:
        self._commands = as_list(commands)
        self._name = f"{os.path.basename(path)[:200]}.orch-check{tmp_ext or ''}"
        self._folder = tmp_dir

    def __call__(self, writer: "Writer", content: "Content", access: "tuple[int, int | None, int | None]") -> None:
        content.keep()
        if not self._folder:
            with content.on_disk(self._name, *access) as copy:
                self._run(writer, copy)
            return
        copy = f"{self._folder}/.{self._name}"
        try:
            writer.files.write(copy, content.pieces(), access[0] & 0o700, *access[1:], follow=False)
            self._run(writer, copy)
        finally:
            writer.files.remove(copy)

    def _run(self, writer: "Writer", copy: str) -> None:
        from shlex import quote

        from thin_runtime.providers.shell import shell_launch

        for command in self._commands:
            done = writer.run_opaque(shell_launch(writer, f"{str(command).rstrip()} {quote(copy)}"))
            if not done.ok:
                words = "\n".join(filter(None, [done.out, done.err]))[-4000:]
                raise HostError(f"check_cmd refused the new content, with exit code {done.retcode}\n{words}".rstrip())


def attributes_of(host: "Reader", path: str) -> str:
    flags = host.run(["lsattr", "-d", "--", host.files.real_path(path)]).check().out.partition(" ")[0]
    return "".join(flag for flag in flags if flag in _ATTRIBUTES)


def _chattr(writer: "Writer", path: str, sign: str, flags: "set[str]") -> None:
    if flags:
        writer.files.vet(path)
        writer.change(["chattr", sign + "".join(sorted(flags)), "--", writer.files.real_path(path)]).check()


def with_attributes(
    host: "Reader", path: str, attrs: str, exists: bool, steps: "list[Change | None]"
) -> "list[Change | None]":
    """Add chattr's flags to a file's steps. A file that is locked by its flags is unlocked for them."""
    wanted = set(attrs) - {"e"}
    if not wanted <= set(_ATTRIBUTES):
        raise HostError(f"`attrs` takes the letters {_ATTRIBUTES}, not `{attrs}`")
    old = attributes_of(host, path) if exists and ("path", path) not in host.pending else ""
    changes = {} if set(old) == wanted else {"attrs": {"old": old, "new": attrs}}
    if not changes and not any(steps):
        return steps

    rest = combine(steps, "")
    inner = rest if isinstance(rest, Change) else Change("", {}, lambda writer: Done("", {}))

    def apply(writer: "Writer") -> "Outcome":
        outcome: "Outcome" = Failed("")
        _chattr(writer, path, "-", set(old) & {"i", "a"})
        try:
            outcome = inner.apply(writer)
        finally:
            if writer.files.kind(path, follow=True) is not None:
                now, final = set(attributes_of(writer, path)), wanted if isinstance(outcome, Done) else set(old)
                _chattr(writer, path, "-", now - final)
                _chattr(writer, path, "+", final - now)
        if isinstance(outcome, Failed):
            return outcome
        return Done(outcome.comment or f"set the attributes of {path}", {**outcome.changes, **changes})

    action = inner.action or f"set the attributes of {path}"
    return [Change(action, {**inner.predicted, **changes}, apply, inner.effects, triggers=inner.triggers)]


def label_of(path: str) -> "list[str]":
    """SELinux's user, role, type and range."""
    try:
        return (to_text(os.getxattr(to_bytes(path), _LABEL)).rstrip("\0").split(":", 3) + [""])[:4]
    except OSError as error:
        raise HostError(f"{path} has no SELinux label: {error.strerror}") from None


def set_label(host: "Reader", path: str, selinux: "Mapping[str, str]", exists: bool) -> "Change | None":
    """The label also goes into the policy, so that it outlasts a relabelling."""
    if not isinstance(selinux, dict) or not set(selinux) <= set(_LABEL_PARTS):
        raise HostError(f"`selinux` is a mapping with the keys {', '.join(_LABEL_PARTS)}")

    def changes_from(label: "list[str]") -> "dict[str, Any]":
        parts = [(word, old, selinux.get(key) or old) for (key, word), old in zip(_LABEL_PARTS.items(), label)]
        sides = [" ".join(f"{part[0]}: {part[side]}" for part in parts if part[1] != part[2]) for side in (1, 2)]
        return {"selinux": {"Old": sides[0], "New": sides[1]}} if sides[0] else {}

    def apply(writer: "Writer") -> Done:
        from re import escape

        old = label_of(path)
        user, role, kind, level = (selinux.get(key) or part for key, part in zip(_LABEL_PARTS, old))
        rule = ["-s", user, "-t", kind, *(["-r", level] if level else []), "--", escape(path)]
        if not writer.change(["semanage", "fcontext", "-a", *rule]).ok:
            writer.change(["semanage", "fcontext", "-m", *rule]).check()
        writer.files.set_attribute(path, _LABEL, to_bytes(":".join(filter(None, (user, role, kind, level))) + "\0"))
        return Done(f"labelled {path}", changes_from(old))

    predicted = changes_from(label_of(path) if exists and ("path", path) not in host.pending else ["?"] * 4)
    return Change(f"label {path}", predicted, apply) if predicted else None
