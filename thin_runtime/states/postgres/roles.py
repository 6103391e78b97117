"""States for PostgreSQL's roles."""

from thin_runtime.common.registry import state
from thin_runtime.providers.postgres.catalogue import ROLES
from thin_runtime.providers.postgres.roles import role_plan
from thin_runtime.providers.postgres.server import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("postgres_user.present", "postgres_group.present")
def present(
    host: "Reader",
    name: str,
    createdb: "bool | None" = None,
    createroles: "bool | None" = None,
    superuser: "bool | None" = None,
    replication: "bool | None" = None,
    inherit: "bool | None" = None,
    login: "bool | None" = None,
    password: "str | int | bool | None" = None,
    default_password: "str | int | None" = None,
    refresh_password: "bool | None" = None,
    encrypted: "str | bool | None" = None,
    valid_until: "str | None" = None,
    groups: "str | list[str] | None" = None,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the role `name` exists. By default a new user may log in, and a new group may not.

    `password` is clear text, a hash, or false for none; `default_password` is only for a new role. `encrypted` is
    `scram-sha-256` or `md5`, and by default the server's choice. `refresh_password` sets the password on every run,
    for servers that do not show the stored one. The role joins `groups`, and leaves none.
    """
    flags = {"createdb": createdb, "createroles": createroles, "superuser": superuser, "replication": replication}
    secret = {"password": password, "default_password": default_password, "refresh_password": refresh_password}
    rest = {"inherit": inherit, "login": login, "encrypted": encrypted, "valid_until": valid_until, "groups": groups}
    is_group = host.chunk is not None and host.chunk.function == "postgres_group.present"
    return role_plan(
        Server(host, user, maintenance_db, db_user, db_password, db_host, db_port),
        name,
        not is_group,
        {**flags, **secret, **rest},
    )


@state("postgres_user.absent", "postgres_group.absent")
def absent(
    host: "Reader",
    name: str,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that there is no role `name`."""
    return Server(host, user, maintenance_db, db_user, db_password, db_host, db_port).dropping("role", ROLES, name)
