"""`rabbitmqctl`, from RabbitMQ 3.8 on. Passwords reach it on its input."""

from thin_runtime.common.errors import Missing
from thin_runtime.common.plans import Change
from thin_runtime.common.text import to_bytes
from thin_runtime.providers.settings.steps import acting, remembered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Changes
    from thin_runtime.host.access import Reader

TOOL = "rabbitmqctl"
_REFUSED, _NOT_RUNNING = (65, 77), 69


def listed(host: "Reader", runas: "str | None", *words: str) -> "list[dict[str, Any]]":
    def load() -> "list[dict[str, Any]]":
        from json import loads

        done = host.run([TOOL, "--quiet", "--formatter", "json", *words], cwd="/", user=runas)
        if done.retcode == _NOT_RUNNING:
            raise Missing(f"RabbitMQ is not running: {done.err[:400]}")
        return list(loads(done.check().out or "[]"))

    return remembered(host, ("rabbitmq", " ".join(words)), load)


def users(host: "Reader", runas: "str | None") -> "dict[str, list[str]]":
    return {row["user"]: row["tags"] for row in listed(host, runas, "list_users")}


def vhosts(host: "Reader", runas: "str | None") -> "list[str]":
    return [row["name"] for row in listed(host, runas, "list_vhosts")]


def permissions(host: "Reader", user: str, runas: "str | None") -> "dict[str, dict[str, str]]":
    rows = listed(host, runas, "list_user_permissions", "--", user)
    return {row["vhost"]: {key: row[key] for key in ("configure", "write", "read")} for row in rows}


def accepts(host: "Reader", user: str, password: str, runas: "str | None") -> bool:
    done = host.run([TOOL, "authenticate_user", "--", user], to_bytes(password + "\n"), cwd="/", user=runas)
    return done.retcode not in _REFUSED and done.check().ok


def control(
    action: str, changes: "Changes", runas: "str | None", words: "list[str]", secret: "str | None" = None
) -> "Change":
    command, data = [TOOL, words[0], "--", *words[1:]], b"" if secret is None else to_bytes(secret + "\n")
    return acting(action, changes, lambda writer: writer.change(command, data, cwd="/", user=runas).check())
