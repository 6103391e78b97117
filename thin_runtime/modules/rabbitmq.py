"""Functions that look at RabbitMQ."""

from thin_runtime.common.registry import READS, function
from thin_runtime.providers import rabbitmq

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader


@function("rabbitmq.list_vhosts", effect=READS)
def list_vhosts(host: "Reader", runas: "str | None" = None) -> "list[str]":
    """The names of the virtual hosts."""
    return rabbitmq.vhosts(host, runas)


@function("rabbitmq.vhost_exists", effect=READS)
def vhost_exists(host: "Reader", name: str, runas: "str | None" = None) -> bool:
    """Whether there is such a virtual host."""
    return name in rabbitmq.vhosts(host, runas)


@function("rabbitmq.list_users", effect=READS)
def list_users(host: "Reader", runas: "str | None" = None) -> "dict[str, list[str]]":
    """Each user's tags."""
    return rabbitmq.users(host, runas)


@function("rabbitmq.user_exists", effect=READS)
def user_exists(host: "Reader", name: str, runas: "str | None" = None) -> bool:
    """Whether there is such a user."""
    return name in rabbitmq.users(host, runas)


@function("rabbitmq.list_user_permissions", effect=READS)
def list_user_permissions(host: "Reader", name: str, runas: "str | None" = None) -> "dict[str, dict[str, str]]":
    """For each virtual host, the user's patterns: `configure`, `write` and `read`."""
    return rabbitmq.permissions(host, name, runas)
