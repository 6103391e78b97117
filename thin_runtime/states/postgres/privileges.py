"""States for what PostgreSQL's roles may do."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.postgres.privileges import statements_for
from thin_runtime.providers.postgres.server import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("postgres_privileges.present")
def present(
    host: "Reader",
    name: str,
    object_name: str,
    object_type: str,
    privileges: "list[str] | str | None" = None,
    grant_option: "bool | None" = None,
    prepend: str = "public",
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Give the role `name` these `privileges`, such as SELECT or ALL, on an object.

    `object_type` is `table`, `sequence`, `function`, `schema`, `database`, `tablespace` or `language`; or `group`,
    to make the role a member. The first three lie in the schema `prepend`, and an `object_name` of ALL means all
    that are there now. `grant_option` lets the role pass the privileges on.
    """
    server = Server(host, user, maintenance_db, db_user, db_password, db_host, db_port)
    statements = statements_for(
        server, name, object_type.lower(), object_name, prepend, privileges, True, bool(grant_option)
    )
    if not statements:
        return Unchanged(f"{name} has these privileges on {object_name}")
    return server.changing(f"grant privileges on {object_name} to {name}", {name: "Present"}, *statements)


@state("postgres_privileges.absent")
def absent(
    host: "Reader",
    name: str,
    object_name: str,
    object_type: str,
    privileges: "list[str] | str | None" = None,
    prepend: str = "public",
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Take these `privileges`, by default all, from the role `name`. See `postgres_privileges.present`."""
    server = Server(host, user, maintenance_db, db_user, db_password, db_host, db_port)
    statements = statements_for(server, name, object_type.lower(), object_name, prepend, privileges or "ALL", False)
    if not statements:
        return Unchanged(f"{name} has none of these privileges on {object_name}")
    return server.changing(f"revoke privileges on {object_name} from {name}", {name: "Absent"}, *statements)
