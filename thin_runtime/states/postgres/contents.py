"""States for what a PostgreSQL database holds: schemas and extensions."""

from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.postgres.catalogue import EXTENSIONS, SCHEMAS
from thin_runtime.providers.postgres.server import Server, identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("postgres_schema.present")
def schema_present(
    host: "Reader",
    dbname: str,
    name: str,
    owner: "str | None" = None,
    user: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the database `dbname` has the schema `name`. `owner` is for a new one."""
    server = Server(host, user, dbname, db_user, db_password, db_host, db_port)
    if server.named(SCHEMAS, name):
        return Unchanged(f"{dbname} has the schema {name}")
    sql = f"CREATE SCHEMA {identifier(name)}" + (f" AUTHORIZATION {identifier(owner)}" if owner else "")
    return server.changing(f"create the schema {name}", {name: "Present"}, sql)


@state("postgres_schema.absent")
def schema_absent(
    host: "Reader",
    dbname: str,
    name: str,
    user: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the database `dbname` has no schema `name`. One that is not empty fails the state."""
    return Server(host, user, dbname, db_user, db_password, db_host, db_port).dropping("schema", SCHEMAS, name)


@state("postgres_extension.present", lacks=("from_version",), ignores=("if_not_exists",))
def extension_present(
    host: "Reader",
    name: str,
    schema: "str | None" = None,
    ext_version: "str | float | None" = None,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that the database `maintenance_db` has the extension `name`, in this schema and version."""
    server = Server(host, user, maintenance_db, db_user, db_password, db_host, db_port)
    found, quoted = server.named(EXTENSIONS, name), identifier(name)
    if found is None:
        sql = f"CREATE EXTENSION {quoted}" + (f" SCHEMA {identifier(schema)}" if schema else "")
        sql += f" VERSION {literal(ext_version)}" if ext_version else ""
        return server.changing(f"install the extension {name}", {name: "Installed"}, sql)
    statements = []
    if schema and schema != found["schema_name"]:
        statements.append(f"ALTER EXTENSION {quoted} SET SCHEMA {identifier(schema)}")
    if ext_version and str(ext_version) != found["extversion"]:
        statements.append(f"ALTER EXTENSION {quoted} UPDATE TO {literal(ext_version)}")
    if not statements:
        return Unchanged(f"the extension {name} is as wanted")
    return server.changing(f"change the extension {name}", {name: "Upgraded"}, *statements)


@state("postgres_extension.absent", ignores=("if_exists", "restrict"))
def extension_absent(
    host: "Reader",
    name: str,
    cascade: "bool | None" = None,
    user: "str | None" = None,
    maintenance_db: "str | None" = None,
    db_user: "str | None" = None,
    db_password: "str | int | None" = None,
    db_host: "str | None" = None,
    db_port: "int | str | None" = None,
) -> "Plan":
    """Make sure that `maintenance_db` has no extension `name`. `cascade` also drops what depends on it."""
    return Server(host, user, maintenance_db, db_user, db_password, db_host, db_port).dropping(
        "extension", EXTENSIONS, name, " CASCADE" if cascade else ""
    )
