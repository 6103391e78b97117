"""Talking to a server. Statements and passwords go to psql's input, never into its arguments or a file."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Unchanged
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.providers.accounts.lookup import existing_user
from thin_runtime.providers.settings.steps import acting, one_line, option_of, remembered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Changes, Effects, Plan
    from thin_runtime.host.access import Reader, Writer

    Row = dict[str, Any]

_NO_CONNECTION = 2
_LONGEST_NAME = 63
_QUIET = ("--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=terse")


def _checked(value: object) -> str:
    if "\0" in str(value):
        raise HostError("PostgreSQL takes no text with a NUL character")
    return str(value)


def identifier(name: object) -> str:
    if len(to_bytes(str(name))) > _LONGEST_NAME:
        raise HostError(f"PostgreSQL would cut the name {name} to {_LONGEST_NAME} bytes")
    return '"' + _checked(name).replace('"', '""') + '"'


def literal(value: object) -> str:
    """The E form means the same whatever `standard_conforming_strings` is."""
    return "E'" + _checked(value).replace("\\", "\\\\").replace("'", "''") + "'"


class Server:
    """One database of one server. What is not given comes from the options `postgres.user`, `.host` and so on."""

    def __init__(
        self,
        reader: "Reader",
        runas: "str | None" = None,
        maintenance_db: "str | None" = None,
        user: "str | None" = None,
        password: "str | int | None" = None,
        host: "str | None" = None,
        port: "int | str | None" = None,
    ) -> None:
        given = {"user": user, "host": host, "port": port, "maintenance_db": maintenance_db, "pass": password}
        settings = {key: value or option_of(reader, f"postgres.{key}") for key, value in given.items()}
        self._reader = reader
        self._given = (runas, user, password, host, port)
        self._password = settings.pop("pass")
        self.database = str(settings.pop("maintenance_db") or "postgres")
        self._runas = runas or ("postgres" if str(settings["host"] or "/").startswith("/") else None)
        quoted = {
            key: str(value).replace("\\", "\\\\").replace("'", "\\'")
            for key, value in {**settings, "dbname": self.database}.items()
            if value
        }
        self._address = " ".join(f"{key}='{value}'" for key, value in quoted.items())

    def within(self, database: str) -> "Server":
        return Server(self._reader, self._given[0], database, *self._given[1:])

    def _psql(self, host: "Reader", start: "Callable[..., Any]", sql: str, read_only: bool) -> str:
        folder = option_of(host, "postgres.bins_dir")
        # With no terminal, --password makes psql take the first line of its input for the password.
        asking, first = (
            ("--password", one_line(self._password, "db_password") + "\n") if self._password else ("--no-password", "")
        )
        command = [f"{folder}/psql" if folder else "psql", *_QUIET, asking, "--dbname", self._address]
        script = f"{first}SET default_transaction_read_only = {'on' if read_only else 'off'};\n{sql};\n"
        if self._runas:
            existing_user(host, self._runas)
        env = {"PGCLIENTENCODING": "UTF8", "PGCONNECT_TIMEOUT": "20", "PGDATESTYLE": "ISO, MDY"}
        done = start(command, to_bytes(script), "/", env, self._runas, option_of(host, "postgres.timeout"))
        if done.retcode == _NO_CONNECTION:
            raise Missing(done.err)
        return to_text(done.check().stdout)

    def read(self, sql: str) -> str:
        return self._psql(self._reader, self._reader.run, sql, read_only=True)

    def write(self, writer: "Writer", *statements: str) -> str:
        """Several statements make one transaction."""
        sql = statements[0] if len(statements) == 1 else ";\n".join(["BEGIN", *statements, "COMMIT"])
        return self._psql(writer, writer.change, sql, read_only=False)

    def rows(self, query: str) -> "list[Row]":
        """A catalogue is read whole and kept, so that many converged states cost one psql."""

        def load() -> "list[Row]":
            from json import loads

            return list(loads(self.read(f"SELECT coalesce(json_agg(found), '[]') FROM ({query}) found")))

        if self._reader.pending.get(("postgres database", self.database)):
            return []
        return remembered(self._reader, ("postgres", f"{self._runas} {self._address} {query}"), load)

    def named(self, query: str, name: object) -> "Row | None":
        return next((row for row in self.rows(query) if row["name"] == str(name)), None)

    def changing(self, action: str, changes: "Changes", *statements: str, effects: "Effects | None" = None) -> "Change":
        return acting(action, changes, lambda writer: self.write(writer, *statements), effects)

    def dropping(self, kind: str, query: str, name: str, ending: str = "") -> "Plan":
        if self.named(query, name) is None:
            return Unchanged(f"there is no {kind} {name}")
        return self.changing(
            f"drop the {kind} {name}", {name: "Absent"}, f"DROP {kind.upper()} {identifier(name)}{ending}"
        )
