"""Owners and modes as users write them."""

import grp
import pwd

from thin_runtime.common.errors import HostError, Missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader


def uid_of(host: "Reader", user: "str | int | None") -> "int | None":
    """Raises Missing if there is no such user."""
    try:
        return pwd.getpwnam(user).pw_uid if isinstance(user, str) else user
    except KeyError:
        raise Missing(f"the user {user} does not exist") from None


def gid_of(host: "Reader", group: "str | int | None") -> "int | None":
    """Raises Missing if there is no such group."""
    try:
        return grp.getgrnam(group).gr_gid if isinstance(group, str) else group
    except KeyError:
        raise Missing(f"the group {group} does not exist") from None


def mode_of(mode: "str | int | None") -> "int | None":
    """644, '644' and '0644' are all the octal mode."""
    try:
        return None if mode is None else int(str(mode), 8)
    except ValueError:
        raise HostError(f"`{mode}` is not an octal mode") from None
