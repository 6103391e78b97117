"""A user's crontab, in the layout that Salt gives it. Whatever a state does not change keeps its text."""

import os

from thin_runtime.common.plans import Change
from thin_runtime.common.text import to_text
from thin_runtime.providers.accounts.lookup import checked_name, existing_user
from thin_runtime.providers.settings.steps import lines_of, remembered, running, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes
    from thin_runtime.host.access import Reader
    from thin_runtime.providers.accounts.lookup import Record

# These three are a file format: crontabs that either tool wrote must stay readable by the other.
_MARK = "# Lines below here are managed by Salt, do not edit"
_IDENTIFIER = "SALT_CRON_IDENTIFIER:"
_DISABLED = "#DISABLED#"

FIELDS = ("minute", "hour", "daymonth", "month", "dayweek")
_KINDS = ("env", "crons", "special")  # in the order in which they stand
_SPOOLS = ("/var/spool/cron/crontabs", "/var/spool/cron/tabs", "/var/spool/cron")


class Item:
    """A setting or a job with the comments above it, or (`kind` None) lines that are neither."""

    def __init__(self, kind: "str | None", fields: "Record", lines: "list[str] | None" = None) -> None:
        self.kind = kind
        self.fields = fields
        self.lines = self._rendered() if lines is None else lines

    def _rendered(self) -> "list[str]":
        fields = self.fields
        if self.kind == "env":
            return [f"{fields['name']}={fields['value']}"]
        note = " ".join(filter(None, [fields["comment"], fields["identifier"] and _IDENTIFIER + fields["identifier"]]))
        when = fields.get("spec") or " ".join(fields[key] for key in FIELDS)
        job = f"{_DISABLED if fields['commented'] else ''}{when} {fields['cmd']}"
        return [*(f"# {line}" for line in lines_of(note)), job]

    def is_job(self, command: str, identifier: "str | None") -> bool:
        """A job is known by its identifier, or if it has none, by its command."""
        if self.kind not in ("crons", "special"):
            return False
        own = self.fields["identifier"]
        return bool(own == identifier if own else self.fields["cmd"] == command)

    def is_setting(self, name: str) -> bool:
        return self.kind == "env" and self.fields["name"] == name


def _item(comments: "list[str]", line: str) -> Item:
    commented = line.startswith(_DISABLED)
    text = (line[len(_DISABLED) :] if commented else line).strip()
    name, equals, value = text.partition("=")
    if equals and len(name.split()) == 1 and not commented:
        return Item("env", {"name": name.strip(), "value": value.strip()}, [*comments, line])
    keys = ("spec", "cmd") if text.startswith("@") else (*FIELDS, "cmd")
    values = text.split(None, len(keys) - 1)
    if len(values) < len(keys):
        return Item(None, {}, [*comments, line])
    comment, _, identifier = "\n".join(each.lstrip("# ") for each in comments).partition(_IDENTIFIER)
    identifier, _, more = identifier.partition("\n")
    notes = {"identifier": identifier or None, "comment": (comment + more).strip() if comments else None}
    kind = "special" if text.startswith("@") else "crons"
    return Item(kind, {**dict(zip(keys, values)), **notes, "commented": commented}, [*comments, line])


class Crontab:
    def __init__(self, text: str) -> None:
        lines = lines_of(text)
        at = lines.index(_MARK) if _MARK in lines else len(lines)
        self.unmanaged = lines[:at]
        self.items: "list[Item]" = []
        comments: "list[str]" = []
        for line in lines[at + 1 :]:
            if line.startswith("#") and not line.startswith(_DISABLED):
                comments.append(line)
            else:
                self.items.append(_item(comments, line))
                comments = []
        if comments:
            self.items.append(Item(None, {}, comments))

    def text_with(self, old: "list[Item]", new: "Item | None") -> str:
        """The new item goes after the last of its kind, which is where Salt puts it."""
        items = [item for item in self.items if item not in old]
        if new is not None and new.kind is not None:
            before = _KINDS[: _KINDS.index(new.kind) + 1]
            items.insert(max((at + 1 for at, item in enumerate(items) if item.kind in before), default=0), new)
        return text_of([*self.unmanaged, _MARK, *(line for item in items for line in item.lines)])


def _command(host: "Reader", user: str, last: str) -> "list[str]":
    # Only root may name a user, even its own.
    is_us = existing_user(host, user)["uid"] == os.geteuid() != 0
    return ["crontab", last] if is_us else ["crontab", "-u", checked_name(user), last]


def _load(host: "Reader", user: str) -> str:
    command = _command(host, user, "-l")
    paths = [f"{spool}/{user}" for spool in _SPOOLS] if os.geteuid() == 0 else []
    text = next((host.files.text(path) for path in paths if host.files.kind(path) == "file"), None)
    if text is None and ("user", user) not in host.pending:
        done = host.run(command)
        is_empty = "no crontab for" in done.err or "No such file" in done.err
        text = to_text(done.stdout if is_empty else done.check().stdout)
    lines = lines_of(text)
    return text_of(lines[3:] if lines and lines[0].startswith("# DO NOT EDIT THIS FILE") else lines)


def crontab_text(host: "Reader", user: str) -> str:
    """Root reads the spool itself, which saves a process."""
    return remembered(host, ("crontab", user), lambda: _load(host, user))


def crontab_of(host: "Reader", user: str) -> Crontab:
    """Parsed once for all the states that find it as they want it."""
    text = crontab_text(host, user)
    return remembered(host, ("parsed crontab", text), lambda: Crontab(text))


def installing(host: "Reader", user: str, text: str, changes: "Changes") -> "Change":
    """`crontab` checks the text, and tells the daemon."""
    command = _command(host, user, "-")
    return running(f"install the crontab of {user}", changes, command, effects={("crontab", user): text}, input=text)
