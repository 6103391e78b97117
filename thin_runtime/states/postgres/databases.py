"""States for PostgreSQL's databases and tablespaces."""

import os

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.postgres.catalogue import DATABASES, OWNED, TABLESPACES
from thin_runtime.providers.postgres.server import Server, identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Changes, Plan
    from thin_runtime.host.access import Reader


def _plain(setting: str) -> str:
    """`UTF-8` is `UTF8`, and `en_US.UTF-8` is `en_US.utf8`."""
    return setting.lower().replace("-", "").replace("_", "")


@state("postgres_database.present")
def database_present(
    host: "Reader",
    name: str,
    tablespace: "str | None" = None,
    encoding: "str | None" = None,
    lc_collate: "str | None" = None,
    lc_ctype: "str | None" = None,
    owner: "str | None" = None,
    owner_recurse: bool = False,
    template: "str | None" = None,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the database `name` exists.

    The encoding and locale of an existing one cannot change, so a difference fails the state. When `owner` changes,
    `owner_recurse` also hands over its schemas, tables, sequences and functions.
    """
    server = Server(host, user, maintenance_db, db_user, db_password, db_host, db_port)
    found, quoted = server.named(DATABASES, name), identifier(name)
    if found is None:
        names = {"OWNER": owner, "TEMPLATE": template, "TABLESPACE": tablespace}
        texts = {"ENCODING": encoding, "LC_COLLATE": lc_collate, "LC_CTYPE": lc_ctype}
        clauses = [f"{key} {identifier(value)}" for key, value in names.items() if value]
        clauses += [f"{key} {literal(value)}" for key, value in texts.items() if value]
        sql, effects = " ".join(["CREATE DATABASE", quoted, *clauses]), {("postgres database", name): True}
        return server.changing(f"create the database {name}", {name: "Present"}, sql, effects=effects)
    for key, value in (("Encoding", encoding), ("Collate", lc_collate), ("Ctype", lc_ctype)):
        if value and _plain(value) != _plain(found[key]):
            raise HostError(
                f"the {key.lower()} of {name} is {found[key]}, not {value}, and PostgreSQL cannot change it"
            )
    steps, changes = [], {name: "Parameters changed"}
    if owner and owner != found["Owner"]:
        inside = server.within(name)
        handing = (
            [f"ALTER {row['name']} OWNER TO {identifier(owner)}" for row in inside.rows(OWNED)] if owner_recurse else []
        )
        sql = f"ALTER DATABASE {quoted} OWNER TO {identifier(owner)}"
        steps.append((inside if handing else server).changing(f"hand {name} to {owner}", changes, sql, *handing))
    if tablespace and tablespace != found["Tablespace"]:
        sql = f"ALTER DATABASE {quoted} SET TABLESPACE {identifier(tablespace)}"
        steps.append(server.changing(f"move {name} to {tablespace}", changes, sql))
    return combine(steps, f"the database {name} is as wanted")


@state("postgres_database.absent")
def database_absent(
    host: "Reader",
    name: str,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that there is no database `name`."""
    return Server(host, user, maintenance_db, db_user, db_password, db_host, db_port).dropping(
        "database", DATABASES, name
    )


@state("postgres_tablespace.present")
def tablespace_present(
    host: "Reader",
    name: str,
    directory: str,
    options: "dict[str, Any] | None" = None,
    owner: "str | None" = None,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the tablespace `name` exists in `directory`, which the server's user must own."""
    server = Server(host, user, maintenance_db, db_user, db_password, db_host, db_port)
    found, quoted = server.named(TABLESPACES, name), identifier(name)
    stored = (found and found["Opts"]) or []
    unset = {key: value for key, value in (options or {}).items() if f"{key}={value}" not in stored}
    settings = ", ".join(f"{identifier(key)} = {literal(value)}" for key, value in unset.items())
    if found is None:
        sql = f"CREATE TABLESPACE {quoted}" + (f" OWNER {identifier(owner)}" if owner else "")
        sql += f" LOCATION {literal(directory)}" + (f" WITH ({settings})" if settings else "")
        return server.changing(f"create the tablespace {name}", {name: "Present"}, sql)
    if found["Location"] != os.path.normpath(directory):
        raise HostError(f"the tablespace {name} is in {found['Location']}, and PostgreSQL cannot move it")
    update: "Changes" = {"options": unset} if unset else {}
    statements = [f"ALTER TABLESPACE {quoted} SET ({settings})"] if unset else []
    if owner and owner != found["Owner"]:
        update["owner"] = owner
        statements.append(f"ALTER TABLESPACE {quoted} OWNER TO {identifier(owner)}")
    if not statements:
        return Unchanged(f"the tablespace {name} is as wanted")
    return server.changing(f"change the tablespace {name}", {name: update}, *statements)


@state("postgres_tablespace.absent")
def tablespace_absent(
    host: "Reader",
    name: str,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that there is no tablespace `name`."""
    return Server(host, user, maintenance_db, db_user, db_password, db_host, db_port).dropping(
        "tablespace", TABLESPACES, name
    )
