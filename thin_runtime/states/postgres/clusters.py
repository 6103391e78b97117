"""States for PostgreSQL's clusters, as Debian's postgresql-common manages them."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.steps import lines_of, running, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader

_COLUMNS = ("port", "status", "user", "datadir", "log")


def clusters(host: "Reader") -> "dict[str, dict[str, str]]":
    rows = [line.split() for line in lines_of(host.run(["pg_lsclusters", "--no-header"]).check().out)]
    return {f"{row[0]}/{row[1]}": dict(zip(_COLUMNS, row[2:])) for row in rows}


@state("postgres_cluster.present")
def present(
    host: "Reader",
    version: "str | int | float",
    name: str,
    port: "int | str | None" = None,
    encoding: "str | None" = None,
    locale: "str | None" = None,
    datadir: "str | None" = None,
    allow_group_access: "bool | None" = None,
    data_checksums: "bool | None" = None,
    wal_segsize: "int | str | None" = None,
) -> "Plan":
    """Make sure that the cluster `name` exists. It is not started. Another `port` or `datadir` fails the state."""
    key = f"{word(version, 'version')}/{word(name, 'name')}"
    found = host.fact(clusters).get(key)
    if found:
        for setting, value in (("port", port), ("datadir", datadir and datadir.rstrip("/"))):
            if value and str(value) != found[setting]:
                raise HostError(f"the {setting} of the cluster {key} is {found[setting]}, not {value}")
        return Unchanged(f"the cluster {key} exists")
    ours = _options({"port": port, "encoding": encoding, "locale": locale, "datadir": datadir})
    initdb = _options(
        {"allow-group-access": allow_group_access, "data-checksums": data_checksums, "wal-segsize": wal_segsize}
    )
    command = ["pg_createcluster", *ours, str(version), name, *(["--", *initdb] if initdb else [])]
    return running(f"create the cluster {key}", {key: "Present"}, command)


def _options(values: "dict[str, Any]") -> "list[str]":
    return [f"--{key}" if value is True else f"--{key}={value}" for key, value in values.items() if value]


@state("postgres_cluster.absent")
def absent(host: "Reader", version: "str | int | float", name: str) -> "Plan":
    """Stop the cluster `name` and remove it, with all of its data."""
    key = f"{version}/{name}"
    if not host.which("pg_lsclusters") or key not in host.fact(clusters):
        return Unchanged(f"there is no cluster {key}")
    return running(f"drop the cluster {key}", {key: "Absent"}, ["pg_dropcluster", "--stop", str(version), name])
