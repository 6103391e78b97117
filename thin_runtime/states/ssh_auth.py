"""States for the keys that may log in as a user."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_text
from thin_runtime.providers.accounts.lookup import find_user
from thin_runtime.providers.settings.ssh_keys import (
    AuthorizedKey,
    checked_key,
    key_type,
    path_for,
    rewrite_for,
    type_within,
)
from thin_runtime.providers.settings.steps import lines_of, one_line, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader

DEFAULT_FILE = ".ssh/authorized_keys"


def _options(options: "list[str] | str | None") -> str:
    return ",".join(map(str, as_list(options)))


def _named(name: str, enc: "str | None", comment: object, options: "list[str] | str | None") -> AuthorizedKey:
    text, comment = one_line(str(name).strip(), "name"), str(comment or "").strip()
    entry = AuthorizedKey.parse(text)
    if entry is None:
        key, rest = (text.split(None, 1) + ["", ""])[:2]
        entry = AuthorizedKey(key, key_type(enc or type_within(key) or "ssh-rsa"), rest)
    return AuthorizedKey(
        checked_key(entry.key), entry.enc, entry.comment or comment, entry.options or _options(options)
    )


def _sourced(host: "Reader", source: str, options: "list[str] | str | None") -> "list[AuthorizedKey]":
    text = to_text(host.sources.open(source, skip_verify=True).read())
    entries = [entry for entry in map(AuthorizedKey.parse, lines_of(text)) if entry]
    if not entries:
        raise HostError(f"{source} holds no public key")
    return [AuthorizedKey(checked_key(e.key), e.enc, e.comment, _options(options) or e.options) for e in entries]


def _edit(host: "Reader", user: str, config: str, wanted: "list[AuthorizedKey]", unwanted: "set[str] | None") -> "Plan":
    """An `unwanted` of None is every other key."""
    path = path_for(host, user, config)
    by_key = {entry.key: entry for entry in wanted}
    to_add = dict(by_key)
    lines: "list[str]" = []
    changes: "Changes" = {}
    named = [*by_key, *(unwanted or ())]
    sought = named[0] if unwanted is not None and len(named) == 1 else ""  # which spares parsing the other lines
    for line in lines_of(host.files.text(path)):
        found = AuthorizedKey.parse(line) if sought in line else None
        if found and found.key in by_key:
            to_add.pop(found.key, None)
            if vars(found) != vars(by_key[found.key]):
                line, changes[found.key] = by_key[found.key].line(), "Updated"
        elif found and (unwanted is None or found.key in unwanted):
            changes[found.key] = "Removed"
            continue
        lines.append(line)
    lines += [entry.line() for entry in to_add.values()]
    changes.update(dict.fromkeys(to_add, "New"))
    step = rewrite_for(host, user, path, text_of(lines), changes) if changes else None
    return step or Unchanged(f"the keys in {path} are as wanted")


@state("ssh_auth.present", ignores=("fingerprint_hash_type",))
def present(
    host: "Reader",
    name: str,
    user: str,
    enc: "str | None" = None,
    comment: "str | int | None" = "",
    source: "str | None" = None,
    options: "list[str] | str | None" = None,
    config: str = DEFAULT_FILE,
) -> "Plan":
    """Let a public key log in as `user`.

    `name` is the key, or its whole line with options, type and comment. With `source`, every key in that file
    is meant instead. `enc` defaults to the type that the key itself names. `config` is the file, from the
    user's home, and may hold %u and %h.
    """
    wanted = _sourced(host, source, options) if source else [_named(name, enc, comment, options)]
    return _edit(host, user, config, wanted, set())


@state("ssh_auth.absent", ignores=("enc", "comment", "options", "fingerprint_hash_type"))
def absent(host: "Reader", name: str, user: str, source: "str | None" = None, config: str = DEFAULT_FILE) -> "Plan":
    """Remove every line of `user`'s file that has the key `name`, or one of the keys in `source`."""
    if find_user(host, user) is None:
        return Unchanged(f"there is no user {user}")
    entries = _sourced(host, source, None) if source else [AuthorizedKey.parse(str(name))]
    keys = {entry.key if entry else str(name).strip().partition(" ")[0] for entry in entries}
    return _edit(host, user, config, [], keys)


@state("ssh_auth.manage", ignores=("fingerprint_hash_type",))
def manage(
    host: "Reader",
    name: str,
    ssh_keys: "list[str]",
    user: str,
    enc: "str | None" = None,
    comment: "str | int | None" = "",
    source: "str | None" = None,
    options: "list[str] | str | None" = None,
    config: str = DEFAULT_FILE,
) -> "Plan":
    """Make `ssh_keys`, with those in `source`, the only keys that log in as `user`. The file is written once."""
    wanted = [_named(key, enc, comment, options) for key in as_list(ssh_keys)]
    return _edit(host, user, config, wanted + (_sourced(host, source, options) if source else []), None)
