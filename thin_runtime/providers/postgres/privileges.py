"""Who may do what with an object. The server itself says what `ALL` means, which differs between versions."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.errors import HostError, Missing
from thin_runtime.providers.postgres.catalogue import ROLES
from thin_runtime.providers.postgres.server import Server, identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# For each type of object: its catalogue, the prefix of that one's columns, its code for acldefault(), and a condition.
_TYPES = {
    "table": ("pg_class", "rel", "r", "relkind IN ('r', 'p', 'v', 'm', 'f')"),
    "sequence": ("pg_class", "rel", "s", "relkind = 'S'"),
    "function": ("pg_proc", "pro", "f", "true"),
    "schema": ("pg_namespace", "nsp", "n", "true"),
    "database": ("pg_database", "dat", "d", "true"),
    "tablespace": ("pg_tablespace", "spc", "t", "true"),
    "language": ("pg_language", "lan", "l", "true"),
}
_IN_A_SCHEMA = {"table": "regclass", "sequence": "regclass", "function": "regprocedure"}


def _objects(server: Server, role: str, kind: str, name: str, schema: str) -> "list[dict[str, Any]]":
    """Each with its quoted `name`, the privileges that are `possible`, and those that are `held` and `grantable`."""
    table, prefix, code, condition = _TYPES[kind]
    quoted = f"oid::{_IN_A_SCHEMA[kind]}::text" if kind in _IN_A_SCHEMA else f"quote_ident({prefix}name)"
    if kind in _IN_A_SCHEMA:
        condition += f" AND {prefix}namespace = (SELECT oid FROM pg_namespace WHERE nspname = {literal(schema)})"
    if kind not in _IN_A_SCHEMA or name.upper() != "ALL":
        condition += f" AND {prefix}name = {literal(name)}"
    default = f"acldefault('{code}', {'datdba' if kind == 'database' else prefix + 'owner'})"
    grantee = "0" if role.lower() == "public" else f"(SELECT oid FROM pg_roles WHERE rolname = {literal(role)})"
    held = f"SELECT privilege_type FROM aclexplode(coalesce({prefix}acl, {default})) WHERE grantee = {grantee}"
    return server.rows(
        f"SELECT {quoted} AS name, ARRAY(SELECT DISTINCT privilege_type FROM aclexplode({default})) AS possible, "
        f"ARRAY({held}) AS held, ARRAY({held} AND is_grantable) AS grantable FROM {table} WHERE {condition}"
    )


def _named(privileges: "str | list[str] | None", kind: str, possible: "list[str]") -> "list[str]":
    names = [each.strip().upper() for each in ",".join(as_list(privileges)).split(",") if each.strip()]
    names = ["TEMPORARY" if each == "TEMP" else each for each in names]
    if not names or not set(names) <= {"ALL", *possible}:
        raise HostError(f"the `privileges` on a {kind} are ALL, or some of {', '.join(sorted(possible))}")
    return sorted(possible) if "ALL" in names else names


def _membership(server: Server, role: str, group: str, granted: bool, grantable: bool) -> "list[str]":
    found = server.named(ROLES, role)
    if (found is not None and group in found["admin" if grantable else "groups"]) == granted:
        return []
    if granted:
        return [f"GRANT {identifier(group)} TO {identifier(role)}" + (" WITH ADMIN OPTION" if grantable else "")]
    return [f"REVOKE {identifier(group)} FROM {identifier(role)}"]


def statements_for(
    server: Server,
    role: str,
    kind: str,
    name: str,
    schema: str,
    privileges: "str | list[str] | None",
    granted: bool,
    grantable: bool = False,
) -> "list[str]":
    """What it takes for `role` to have these privileges, or unless `granted`, none of them."""
    if kind == "group":
        return _membership(server, role, name, granted, grantable)
    if kind not in _TYPES:
        raise HostError(f"`object_type` must be group, or one of {', '.join(_TYPES)}")
    objects = _objects(server, role, kind, name, schema)
    if granted and not objects and not (kind in _IN_A_SCHEMA and name.upper() == "ALL"):
        raise Missing(f"there is no {kind} {name}")
    who = "PUBLIC" if role.lower() == "public" else identifier(role)
    ending = f"TO {who}" + (" WITH GRANT OPTION" if grantable else "") if granted else f"FROM {who}"
    statements = []
    for each in objects:
        have = each["grantable" if grantable else "held"]
        differing = [one for one in _named(privileges, kind, each["possible"]) if (one in have) != granted]
        if differing:
            on = "ROUTINE" if kind == "function" else kind.upper()
            statements.append(
                f"{'GRANT' if granted else 'REVOKE'} {', '.join(differing)} ON {on} {each['name']} {ending}"
            )
    return statements
