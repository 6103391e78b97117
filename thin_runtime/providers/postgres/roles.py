"""Plans for roles, which PostgreSQL calls users if they may log in and groups if not."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.providers.postgres.catalogue import PASSWORDS, ROLES
from thin_runtime.providers.postgres.server import Server, identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Changes, Plan

# For each argument: its keyword, and its column in the catalogue.
_FLAGS = {
    "createdb": ("CREATEDB", "can create databases"),
    "createroles": ("CREATEROLE", "can create roles"),
    "superuser": ("SUPERUSER", "superuser"),
    "replication": ("REPLICATION", "replication"),
    "inherit": ("INHERIT", "inherits privileges"),
    "login": ("LOGIN", "can login"),
}


def _new_hash(server: Server, name: str, password: str, encrypted: "str | bool | None", compare: bool) -> "str | None":
    """None if the role has this password already."""
    from thin_runtime.providers.postgres.passwords import MD5, SCRAM, hashed, matches, method_of

    method = MD5 if encrypted is True else encrypted or None
    if method not in (None, MD5, SCRAM):
        raise HostError(f"`encrypted` must be {SCRAM} or {MD5}, not {encrypted}")
    stored = (server.named(PASSWORDS, name) or {}).get("password") if compare else None
    if stored and matches(name, password, stored) and (method in (None, method_of(stored)) or method_of(password)):
        return None
    if method is None:
        method = SCRAM if server.named("SELECT current_setting('password_encryption') AS name", SCRAM) else MD5
    return hashed(name, password, method)


def _password_clause(server: Server, name: str, exists: bool, wanted: "Mapping[str, Any]") -> "str | None":
    password = wanted.get("password")
    if password is None and not exists:
        password = wanted.get("default_password")
    compare = exists and not wanted.get("refresh_password")
    if password is False:
        return "PASSWORD NULL" if exists and (server.named(PASSWORDS, name) or {}).get("password") else None
    new = None if password in (None, "") else _new_hash(server, name, str(password), wanted.get("encrypted"), compare)
    return new and f"PASSWORD {literal(new)}"


def role_plan(server: Server, name: str, logs_in: bool, wanted: "Mapping[str, Any]") -> "Plan":
    """`wanted` has the arguments of postgres_user.present. Those that are None stay as they are."""
    role, quoted = server.named(ROLES, name), identifier(name)
    flags = {key: bool(wanted[key]) for key in _FLAGS if wanted.get(key) is not None}
    update: "Changes" = {key: on for key, on in flags.items() if not role or role[_FLAGS[key][1]] != on}
    clauses = [
        ("" if on else "NO") + _FLAGS[key][0] for key, on in (update if role else {"login": logs_in, **update}).items()
    ]
    password = _password_clause(server, str(name), role is not None, wanted)
    if password:
        clauses.append(password)
        update["password"] = True
    until = wanted.get("valid_until")
    if until and not (role and _expires_at(server, name, until)):
        clauses.append(f"VALID UNTIL {literal(until)}")
        update["valid_until"] = until
    statements = [f"{'ALTER' if role else 'CREATE'} ROLE {quoted} WITH {' '.join(clauses)}"] if clauses else []
    groups = wanted.get("groups") or []
    joined = [
        group
        for group in (groups.split(",") if isinstance(groups, str) else groups)
        if not role or group not in role["groups"]
    ]
    if joined:
        statements.append(f"GRANT {', '.join(map(identifier, joined))} TO {quoted}")
        update["groups"] = joined
    if not statements:
        return Unchanged(f"the role {name} is as wanted")
    return server.changing(
        f"{'change' if role else 'create'} the role {name}", {name: update if role else "Present"}, *statements
    )


def _expires_at(server: Server, name: str, until: object) -> bool:
    condition = f"coalesce(rolvaliduntil, 'infinity') = {literal(until)}::timestamptz"
    query = f"SELECT rolname AS name FROM pg_roles WHERE {condition}"
    return server.named(query, name) is not None
