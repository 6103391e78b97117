"""The programs that change accounts: the shadow suite, or BusyBox's where there is no `useradd`."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.accounts.lookup import GECOS, checked_name, existing_group, existing_user, find_group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.host.access import Writer
    from thin_runtime.providers.accounts.lookup import Record

_USER_OPTIONS = {"uid": "-u", "gid": "-g", "home": "-d", "shell": "-s", "name": "-l"}
_AGEING_OPTIONS = {"lstchg": "-d", "min": "-m", "max": "-M", "warn": "-W", "inact": "-I", "expire": "-E"}
_ONLY_THE_HOME_FAILED = 12


def _options(names: "Mapping[str, str]", values: "Mapping[str, Any]") -> "list[str]":
    return [word for key in names if values.get(key) is not None for word in (names[key], str(values[key]))]


def _switches(**wanted: object) -> "list[str]":
    return [f"-{letter}" for letter, on in wanted.items() if on]


def check_gecos(fields: "Mapping[str, Any]") -> None:
    for key in GECOS:
        for character in ":\n" if key == "other" else ",:\n":
            if character in str(fields.get(key) or ""):
                raise HostError(f"`{key}` cannot hold {character!r}, which separates the fields of /etc/passwd")


def _gecos(fields: "Mapping[str, Any]") -> str:
    check_gecos(fields)
    return ",".join(str(fields.get(key) or "") for key in GECOS).rstrip(",")


class NewUser:
    """How an account is made, apart from its fields."""

    def __init__(self, system: bool, createhome: bool, usergroup: "bool | None", unique: bool, nologinit: bool) -> None:
        self.system = system
        self.createhome = createhome
        self.usergroup = usergroup
        self.unique = unique
        self.nologinit = nologinit


class ShadowTools:
    def __init__(self, writer: "Writer") -> None:
        self._writer = writer

    def _run(self, words: "list[str]", *names: str) -> None:
        # These tools rewrite several files one after another, so they are never cut short.
        self._writer.change([*words, *map(checked_name, names)], transaction=True).check()

    def add_user(self, name: str, fields: "Record", how: NewUser) -> None:
        if fields.get("gid") is None and (how.usergroup or name in fields.get("groups", ())):
            fields = {**fields, "gid": name if find_group(self._writer, name) else None}
        self._add_user(name, fields, how)

    def _add_user(self, name: str, fields: "Record", how: NewUser) -> None:
        words = ["useradd", *_options(_USER_OPTIONS, fields), "-m" if how.createhome else "-M"]
        words += _options({"gecos": "-c"}, {"gecos": _gecos(fields) or None})
        words += ["-G", ",".join(fields["groups"])] if fields.get("groups") else []
        words += _switches(r=how.system, l=how.nologinit, o=not how.unique and fields.get("uid") is not None)
        words += _switches(U=how.usergroup and fields.get("gid") is None, N=how.usergroup is False)
        self._run(words, name)

    def change_user(self, name: str, fields: "Record", move_home: bool = False, unique: bool = True) -> None:
        words = _options(_USER_OPTIONS, fields)
        words += _switches(m=move_home and "home" in fields, o=not unique and "uid" in fields)
        if any(key in fields for key in GECOS):
            words += ["-c", _gecos({**existing_user(self._writer, name), **fields})]
        if words:
            self._run(["usermod", *words], name)

    def remove_user(self, name: str, purge: bool, force: bool) -> None:
        done = self._writer.change(["userdel", *_switches(r=purge, f=force), checked_name(name)], transaction=True)
        if not (done.retcode == _ONLY_THE_HOME_FAILED and "mail" in done.err and "home" not in done.err):
            done.check()

    def add_group(self, name: str, gid: "int | None", system: bool, non_unique: bool) -> None:
        numbered = [] if gid is None else ["-g", str(gid), *_switches(o=non_unique)]
        self._run(["groupadd", *numbered, *_switches(r=system)], name)

    def renumber_group(self, name: str, gid: int, non_unique: bool) -> None:
        self._run(["groupmod", "-g", str(gid), *_switches(o=non_unique)], name)

    def remove_group(self, name: str) -> None:
        self._run(["groupdel"], name)

    def join(self, user: str, group: str) -> None:
        self._run(["gpasswd", "-a"], user, group)

    def leave(self, user: str, group: str) -> None:
        self._run(["gpasswd", "-d"], user, group)

    def set_members(self, group: str, members: "list[str]") -> None:
        self._run(["gpasswd", "-M", ",".join(map(checked_name, members))], group)

    def set_hash(self, name: str, hashed: str) -> None:
        if any(character in hashed for character in ":\0\r\n"):
            raise HostError("a password hash cannot hold a colon or a line break")
        line = to_bytes(f"{checked_name(name)}:{hashed}\n")
        self._writer.change(["chpasswd", "-e"], input=line, transaction=True).check()

    def clear_password(self, name: str) -> None:
        self._run(["passwd", "-d"], name)

    def lock_password(self, name: str, locked: bool) -> None:
        self._run(["passwd", "-l" if locked else "-u"], name)

    def set_ageing(self, name: str, days: "Record") -> None:
        self._run(["chage", *_options(_AGEING_OPTIONS, days)], name)


class BusyBoxTools(ShadowTools):
    """BusyBox adds and removes. To alter an account or its ageing, the host needs the shadow suite."""

    def _run(self, words: "list[str]", *names: str) -> None:
        if not self._writer.which(words[0]):
            raise HostError(f"this change needs {words[0]}, which BusyBox lacks: install the package shadow")
        super()._run(words, *names)

    def _add_user(self, name: str, fields: "Record", how: NewUser) -> None:
        if not how.unique and fields.get("uid") is not None:
            raise HostError("BusyBox cannot give two users one uid: install the package shadow")
        group = fields.get("gid")
        if group is None and how.usergroup is False:
            group = "users"
        elif group is None and how.system:  # BusyBox would put the user in `nogroup`
            self.add_group(name, None, True, False)
            group = name
        given = {**fields, "gid": None if group is None else existing_group(self._writer, group)["name"]}
        words = _options({"uid": "-u", "gid": "-G", "home": "-h", "shell": "-s"}, given)
        self._run(["adduser", "-D", "-g", _gecos(fields), *words, *_switches(S=how.system, H=not how.createhome)], name)
        for further in fields.get("groups", ()):
            self.join(name, further)

    def remove_user(self, name: str, purge: bool, force: bool) -> None:
        self._run(["deluser", "--remove-home"] if purge else ["deluser"], name)

    def add_group(self, name: str, gid: "int | None", system: bool, non_unique: bool) -> None:
        self._run(["addgroup", *_options({"gid": "-g"}, {"gid": gid}), *_switches(S=system)], name)

    def remove_group(self, name: str) -> None:
        self._run(["delgroup"], name)

    def join(self, user: str, group: str) -> None:
        self._run(["addgroup"], user, group)

    def leave(self, user: str, group: str) -> None:
        self._run(["delgroup"], user, group)

    def set_members(self, group: str, members: "list[str]") -> None:
        current = existing_group(self._writer, group)["members"]
        for user in current + members:
            if (user in current) != (user in members):
                (self.join if user in members else self.leave)(user, group)


def tools_for(writer: "Writer") -> ShadowTools:
    return BusyBoxTools(writer) if not writer.which("useradd") and writer.which("adduser") else ShadowTools(writer)


def regroup(writer: "Writer", user: str, wanted: "list[str]") -> None:
    """Make `wanted` the user's groups. Memberships that stay are not touched, so they may come from a directory."""
    tools, account = tools_for(writer), existing_user(writer, user)
    for group in wanted:
        if group not in account["groups"]:
            tools.join(user, group)
    for group in account["groups"]:
        if group not in wanted and user in existing_group(writer, group)["members"]:
            tools.leave(user, group)
