"""Functions for passwords and their ageing."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.accounts.hashes import hash_of
from thin_runtime.providers.accounts.lookup import AGEING, find_shadow, shadow_lines
from thin_runtime.providers.accounts.tools import tools_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.providers.accounts.lookup import Record


@function("shadow.info", effect=READS)
def info(host: "Reader", name: str) -> "Record":
    """The user's entry in /etc/shadow, with the hash. Every field is empty if there is none."""
    return find_shadow(host, name) or dict.fromkeys(("name", "passwd", *AGEING), "")


@function("shadow.list_users", effect=READS)
def list_users(host: "Reader") -> "list[str]":
    """The names in /etc/shadow, sorted."""
    return sorted(shadow_lines(host))


@function("shadow.default_hash", effect=READS)
def default_hash(host: "Reader") -> str:
    """What stands in the password field of an account that has none."""
    return "!"


@function("shadow.gen_password", effect=READS)
def gen_password(host: "Reader", password: str, crypt_salt: "str | None" = None, algorithm: str = "sha512") -> str:
    """A hash of `password`, by `sha512`, `sha256`, `yescrypt`, `blowfish` or `md5`. The salt is random by default."""
    return hash_of(str(password), None if crypt_salt is None else str(crypt_salt), algorithm)


@function("shadow.set_password", effect=WRITES)
def set_password(host: "Writer", name: str, password: str, use_usermod: bool = False) -> bool:
    """Set a user's password hash. `use_usermod` has no effect: it would show the hash in the process list."""
    tools_for(host).set_hash(name, str(password))
    return True


@function("shadow.del_password", effect=WRITES)
def del_password(host: "Writer", name: str) -> bool:
    """Make a user's password empty."""
    tools_for(host).clear_password(name)
    return True


@function("shadow.lock_password", effect=WRITES)
def lock_password(host: "Writer", name: str) -> bool:
    """Lock a user's password. SSH keys still let the user in."""
    tools_for(host).lock_password(name, True)
    return True


@function("shadow.unlock_password", effect=WRITES)
def unlock_password(host: "Writer", name: str) -> bool:
    """Unlock a user's password."""
    tools_for(host).lock_password(name, False)
    return True


@function("shadow.set_date", effect=WRITES)
def set_date(host: "Writer", name: str, date: "int | str") -> bool:
    """Set the day of the last password change: days since 1970, or YYYY-MM-DD."""
    tools_for(host).set_ageing(name, {"lstchg": date})
    return True


@function("shadow.set_expire", effect=WRITES)
def set_expire(host: "Writer", name: str, expire: "int | str") -> bool:
    """Set the day on which the account expires: days since 1970, YYYY-MM-DD, or -1 for never."""
    tools_for(host).set_ageing(name, {"expire": expire})
    return True


@function("shadow.set_mindays", effect=WRITES)
def set_mindays(host: "Writer", name: str, mindays: int) -> bool:
    """Set the fewest days between password changes."""
    tools_for(host).set_ageing(name, {"min": mindays})
    return True


@function("shadow.set_maxdays", effect=WRITES)
def set_maxdays(host: "Writer", name: str, maxdays: int) -> bool:
    """Set the most days between password changes."""
    tools_for(host).set_ageing(name, {"max": maxdays})
    return True


@function("shadow.set_warndays", effect=WRITES)
def set_warndays(host: "Writer", name: str, warndays: int) -> bool:
    """Set how many days ahead the user is told that the password expires."""
    tools_for(host).set_ageing(name, {"warn": warndays})
    return True


@function("shadow.set_inactdays", effect=WRITES)
def set_inactdays(host: "Writer", name: str, inactdays: int) -> bool:
    """Set for how many days an expired password can still be changed."""
    tools_for(host).set_ageing(name, {"inact": inactdays})
    return True
