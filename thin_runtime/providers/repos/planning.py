"""Changes to repositories, for states and functions alike."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, combine
from thin_runtime.providers.packages import manager, manager_name
from thin_runtime.providers.repos import is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Unchanged
    from thin_runtime.host.access import Reader, Writer


def repositories(host: "Reader") -> "Any":
    """The module for the host's manager, with `manage`, `remove`, `listing` and `describe`."""
    name = manager_name(host)
    if name not in ("apt", "dnf", "zypper"):
        raise HostError(f"there is no pkgrepo for {name}: manage its configuration file")
    return __import__(f"thin_runtime.providers.repos.{'apt' if name == 'apt' else 'rpm'}", fromlist=["*"])


def plan_managed(host: "Reader", name: str, arguments: "Mapping[str, Any]") -> "Unchanged | Change":
    given = {key: value for key, value in arguments.items() if value is not None}
    if "enabled" in given and "disabled" in given:
        raise HostError("give `enabled` or `disabled`, not both")
    given["enabled"] = is_true(given.get("enabled", True)) and not is_true(given.pop("disabled", False))
    return _with_refresh(
        host, repositories(host).manage(host, name, given), name, given, "the repository is configured"
    )


def plan_absent(host: "Reader", name: str, arguments: "Mapping[str, Any]") -> "Unchanged | Change":
    return _with_refresh(host, repositories(host).remove(host, name, arguments), name, arguments, "no such repository")


def _with_refresh(
    host: "Reader", steps: "list[Change | None]", name: str, given: "Mapping[str, Any]", otherwise: str
) -> "Unchanged | Change":
    def refresh(writer: "Writer") -> Done:
        from thin_runtime.providers.packages.installing import Index

        writer.kept(Index).due = True
        wish = given.get("refresh_db", given.get("refresh"))
        if manager_name(writer) == "apt" and (wish is None or is_true(wish)):
            manager(writer).refresh(writer)
        elif manager_name(writer) == "zypper" and given.get("gpgautoimport"):
            manager(writer, {"gpgautoimport": True, "alias": [name]}).refresh(writer)
        return Done("", {})

    plan = combine(steps, otherwise)
    if isinstance(plan, Change):
        whole = combine([plan, Change("", {}, refresh)], otherwise)
        assert isinstance(whole, Change)
        whole.action = plan.action
        return whole
    return plan
