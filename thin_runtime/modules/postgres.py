"""Functions for PostgreSQL.

Each takes the keywords `user`, `password`, `host`, `port` and `maintenance_db` for its login, and `runas` for the
system's user that runs psql.
"""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.postgres import catalogue
from thin_runtime.providers.postgres.roles import role_plan
from thin_runtime.providers.postgres.server import Server
from thin_runtime.providers.settings.steps import carry_out
from thin_runtime.states.postgres.clusters import clusters
from thin_runtime.states.postgres.databases import database_present

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

    from thin_runtime.host.access import Reader, Writer

_LOGIN = ("runas", "maintenance_db", "user", "password", "host", "port")
_ROLE = (
    "createdb",
    "createroles",
    "superuser",
    "replication",
    "inherit",
    "login",
    "encrypted",
    "valid_until",
    "groups",
)


def _server(reader: "Reader", login: "dict[str, Any]", also: "Sequence[str]" = ()) -> Server:
    for key in login:
        if key not in (*_LOGIN, *also):
            raise HostError(f"this function has no argument `{key}`")
    return Server(reader, *map(login.get, _LOGIN))


def _by_name(reader: "Reader", query: str, login: "dict[str, Any]") -> "dict[str, dict[str, Any]]":
    rows = _server(reader, login).rows(query)
    return {row["name"]: {key: value for key, value in row.items() if key != "name"} for row in rows}


def _as_csv(query: str) -> str:
    return f"COPY (\n{query.strip().rstrip(';')}\n) TO STDOUT WITH CSV HEADER"


def _records(text: str) -> "list[dict[str, str]]":
    import csv
    import io

    header, *rows = csv.reader(io.StringIO(text))
    return [dict(zip(header, row or [""])) for row in rows]


@function("postgres.psql_query", effect=READS)
def psql_query(reader: "Reader", query: str, write: bool = False, **login: "Any") -> "list[dict[str, str]]":
    """The rows of a query, each a mapping from column to text. It may change data only with `write`."""
    if write:
        return list(reader.call("postgres.psql_write", [query], login))
    return _records(_server(reader, login).read(_as_csv(query)))


@function("postgres.psql_write", effect=WRITES)
def psql_write(writer: "Writer", query: str, **login: "Any") -> "list[dict[str, str]]":
    """`postgres.psql_query` for a statement that changes data and returns rows. A dry run refuses it."""
    return _records(_server(writer, login).write(writer, _as_csv(query)))


@function("postgres.version", effect=READS)
def version(reader: "Reader", **login: "Any") -> str:
    """The server's version."""
    return _server(reader, login).read("SHOW server_version").strip()


@function("postgres.cluster_list", effect=READS)
def cluster_list(reader: "Reader", verbose: bool = False) -> "list[str] | dict[str, dict[str, str]]":
    """The clusters as `VERSION/NAME`; with `verbose`, each with its port, status and folders."""
    return clusters(reader) if verbose else list(clusters(reader))


@function("postgres.cluster_exists", effect=READS)
def cluster_exists(reader: "Reader", version: "str | int", name: str = "main") -> bool:
    """Whether there is such a cluster."""
    return f"{version}/{name}" in clusters(reader)


@function("postgres.db_list", effect=READS)
def db_list(reader: "Reader", **login: "Any") -> "dict[str, dict[str, Any]]":
    """Each database's owner, encoding, locale, privileges and tablespace."""
    return _by_name(reader, catalogue.DATABASES, login)


@function("postgres.db_exists", effect=READS)
def db_exists(reader: "Reader", name: str, **login: "Any") -> bool:
    """Whether there is such a database."""
    return name in db_list(reader, **login)


@function("postgres.db_create", effect=WRITES)
def db_create(writer: "Writer", name: str, **arguments: "Any") -> bool:
    """Create a database, with `owner`, `template`, `tablespace`, `encoding`, `lc_collate` and `lc_ctype`."""
    settings = ("tablespace", "encoding", "lc_collate", "lc_ctype", "owner", "template")
    if _server(writer, arguments, settings).named(catalogue.DATABASES, name):
        raise HostError(f"the database {name} exists")
    renamed = {"runas": "user", "user": "db_user", "password": "db_password", "host": "db_host", "port": "db_port"}
    return carry_out(
        writer, database_present(writer, name, **{renamed.get(key, key): value for key, value in arguments.items()})
    )


@function("postgres.db_remove", effect=WRITES)
def db_remove(writer: "Writer", name: str, **login: "Any") -> bool:
    """Drop a database. False if there was none."""
    return carry_out(writer, _server(writer, login).dropping("database", catalogue.DATABASES, name))


@function("postgres.user_list", effect=READS)
def user_list(reader: "Reader", **login: "Any") -> "dict[str, dict[str, Any]]":
    """Each role's rights, groups and expiry."""
    return _by_name(reader, catalogue.ROLES, login)


@function("postgres.role_get", effect=READS)
def role_get(reader: "Reader", name: str, **login: "Any") -> "dict[str, Any] | None":
    """One role of `postgres.user_list`; None if there is none."""
    return user_list(reader, **login).get(name)


@function("postgres.user_exists", effect=READS)
def user_exists(reader: "Reader", name: str, **login: "Any") -> bool:
    """Whether there is such a role."""
    return name in user_list(reader, **login)


@function("postgres.user_create", "postgres.user_update", effect=WRITES)
def user_create(writer: "Writer", username: str, rolepassword: "str | None" = None, **arguments: "Any") -> bool:
    """Create or change a role. It takes the rights, `groups` and `valid_until` of the state `postgres_user.present`."""
    carry_out(
        writer, role_plan(_server(writer, arguments, _ROLE), username, True, {**arguments, "password": rolepassword})
    )
    return True


@function("postgres.user_remove", "postgres.group_remove", effect=WRITES)
def user_remove(writer: "Writer", username: str, **login: "Any") -> bool:
    """Drop a role. False if there was none."""
    return carry_out(writer, _server(writer, login).dropping("role", catalogue.ROLES, username))


@function("postgres.tablespace_list", effect=READS)
def tablespace_list(reader: "Reader", **login: "Any") -> "dict[str, dict[str, Any]]":
    """Each tablespace's owner, privileges, options and folder."""
    return _by_name(reader, catalogue.TABLESPACES, login)


@function("postgres.installed_extensions", effect=READS)
def installed_extensions(reader: "Reader", **login: "Any") -> "dict[str, dict[str, Any]]":
    """The version and schema of each extension in `maintenance_db`."""
    return _by_name(reader, catalogue.EXTENSIONS, login)


@function("postgres.is_installed_extension", effect=READS)
def is_installed_extension(reader: "Reader", name: str, **login: "Any") -> bool:
    """Whether `maintenance_db` has this extension."""
    return name in installed_extensions(reader, **login)
