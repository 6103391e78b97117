"""States for the repositories of apt, dnf, yum and zypper."""

from thin_runtime.common.registry import state
from thin_runtime.providers.repos.planning import plan_absent, plan_managed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state(
    "pkgrepo.managed",
    lacks=("copr", "ppa_auth", "consolidate", "repo", "root", "basedir"),
    ignores=("aptkey", "strict_config"),
)
def managed(
    host: "Reader",
    name: str,
    humanname: "str | None" = None,
    enabled: "bool | int | None" = None,
    disabled: "bool | int | None" = None,
    comments: "str | list[str] | None" = None,
    refresh: "bool | None" = None,
    refresh_db: "bool | None" = None,
    file: "str | None" = None,
    clean_file: "bool | None" = None,
    ppa: "str | None" = None,
    dist: "str | None" = None,
    comps: "str | list[str] | None" = None,
    architectures: "str | list[str] | None" = None,
    signedby: "str | None" = None,
    trusted: "bool | None" = None,
    key_url: "str | None" = None,
    key_text: "str | None" = None,
    keyid: "str | list[str] | None" = None,
    keyserver: "str | None" = None,
    allow_insecure_key: "bool | None" = None,
    gpgautoimport: "bool | None" = None,
    **settings: "Any",
) -> "Plan":
    """Make sure that the package manager has a repository.

    With apt, `name` is a source line, or `ppa` is `owner/name`. A source that exists is edited where it is; a new one
    goes to `file`, in the deb822 format if that ends in `.sources`. `clean_file` drops the file's other sources.
    `dist`, `comps`, `architectures`, `signedby` and `trusted` override the line. The key comes from `key_url`,
    `key_text`, or `keyid` and `keyserver`, and goes to the `signed-by` file, or else to /etc/apt/trusted.gpg.d.
    After a change the index is refreshed, unless `refresh` is false.

    With dnf, yum and zypper, `name` is the repository's ID and `humanname` its title. Any further argument, such as
    `baseurl`, `gpgcheck` or `gpgkey`, is a setting in its `.repo` file; an empty one is removed. With zypper,
    `refresh` is the setting `autorefresh`, and `gpgautoimport` trusts the repository's key.
    """
    given = {key: value for key, value in locals().items() if key not in ("host", "name", "settings")}
    for ignored in ("aptkey", "strict_config"):
        settings.pop(ignored, None)
    return plan_managed(host, name, {**given, **settings})


@state(
    "pkgrepo.absent",
    lacks=("copr", "ppa_auth", "keyid_ppa", "root", "basedir"),
    ignores=("file", "aptkey", "humanname", "strict_config"),
)
def absent(
    host: "Reader",
    name: str,
    ppa: "str | None" = None,
    keyid: "str | list[str] | None" = None,
    refresh: "bool | None" = None,
) -> "Plan":
    """Remove a repository, named as for `pkgrepo.managed`, and a file that then has none left.

    With apt, the key `keyid` goes too, and the index is refreshed unless `refresh` is false.
    """
    return plan_absent(host, name, {"ppa": ppa, "keyid": keyid, "refresh": refresh})
