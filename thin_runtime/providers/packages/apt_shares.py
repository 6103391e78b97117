"""Which packages of a merged apt transaction each state would have installed, had the states run one at a time.

apt simulates the merged transaction once, and each state's dependencies are followed through the result. States
are merged only as far as that explains all of it: no removal, no upgrade, and no choice between alternatives
that a later state could have swayed.
"""

from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages.databases import field
from thin_runtime.providers.packages.versions import fulfils

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, List, Mapping, Sequence, Tuple

    from thin_runtime.providers.packages.apt import Apt

    Need = List[Tuple[str, str]]  # alternatives, each a name and a condition on its version


def shares(apt: "Apt", requests: "Sequence[Mapping[str, str]]") -> "list[list[str]]":
    fields = ["Pre-Depends", "Depends", *_soft_fields(apt)]
    while len(requests) > 1:
        try:
            found = _Simulation(apt, requests, fields).shares()
        except HostError:
            found = None
        if found is not None and len(found) == len(requests):
            return found
        requests = requests[: len(requests) // 2 if found is None else len(found)]
    return []


def _soft_fields(apt: "Apt") -> "list[str]":
    asked = ["Recommends", "APT::Install-Recommends/b", "Suggests", "APT::Install-Suggests/b"]
    lines = apt.look(["apt-config", "shell", *asked]).check().out.split()
    chosen = {"Recommends": "Recommends='false'" not in lines, "Suggests": "Suggests='true'" in lines}
    if apt.options.get("install_recommends") is not None:
        chosen["Recommends"] = apt.options["install_recommends"]
    return [name for name, follows in chosen.items() if follows]


def _needs(record: str, fields: "Iterable[str]") -> "list[Need]":
    def alternative(text: str) -> "tuple[str, str]":
        name, _, condition = text.strip(" )").partition("(")
        return name.strip().replace(":any", ""), condition.replace("<<", "<").replace(">>", ">")

    groups = [group for name in fields for group in field(record, name).split(",") if group.strip()]
    return [[alternative(text) for text in group.split("|")] for group in groups]


class _Offers:
    """The names that some packages have or provide."""

    def __init__(self, records: "Mapping[str, str]") -> None:
        self._offers: "dict[str, list[tuple[str, str]]]" = {}
        for package, record in records.items():
            provided = [(name, version.strip("= ")) for ((name, version),) in _needs(record, ["Provides"])]
            for name, version in [(package, field(record, "Version")), *provided]:
                self._offers.setdefault(name, []).append((package, version))

    def meeting(self, need: "Need") -> "set[str]":
        return {
            package
            for name, condition in need
            for package, version in self._offers.get(name, ())
            if not condition or (version and fulfils("debian", version, condition, ignore_epoch=False))
        }


class _Simulation:
    def __init__(self, apt: "Apt", requests: "Sequence[Mapping[str, str]]", fields: "Sequence[str]") -> None:
        self._requests = requests
        self._pinned = {name for request in requests for name, target in request.items() if target != name}
        targets = [target for request in requests for target in request.values()]
        if len(set(targets)) > len({name for request in requests for name in request}):
            raise HostError("the states want different versions of one package")
        installs, removals = apt.simulate(apt.install_command(targets))
        dpkg = apt.dpkg
        shown = "\n" + apt.query("show", [f"{name}={version}" for name, version in installs.items()])
        records = {record.partition("\n")[0]: record for record in shown.split("\nPackage: ")[1:]}
        self._added = {name: records[name] for name in installs if name in records and name not in dpkg.versions}
        self._only_adds = not removals and len(self._added) == len(installs)
        self._offers = _Offers(self._added)
        present = _Offers({name: dpkg.records[name] for name in dpkg.versions})
        self._needs = {
            name: [need for need in _needs(record, fields) if not present.meeting(need)]
            for name, record in self._added.items()
        }
        open_needs = [need for needs in self._needs.values() for need in needs if not self._takes_the_first(need)]
        self._suppliers = apt.suppliers(sorted({name for need in open_needs for name, _ in need}))

    def shares(self) -> "list[list[str]] | None":
        """Those of the first states that are certain. None if all seem so, yet apt would do more."""
        found: "list[list[str]]" = []
        earlier: "set[str]" = set()
        for request in self._requests:
            share = self._share(request, earlier)
            if share is None:
                return found
            found.append(sorted(share))
            earlier |= share
        return found if self._only_adds and len(earlier) == len(self._added) else None

    def _share(self, request: "Mapping[str, str]", earlier: "set[str]") -> "set[str] | None":
        if not all(name in self._added for name in request):
            return None  # a virtual name
        share = set(request) - earlier
        waiting = list(share)
        while waiting:
            for need in self._needs[waiting.pop()]:
                meeting = self._offers.meeting(need)
                if meeting & earlier or meeting & set(request):
                    continue
                if not self._is_certain(need, meeting) or meeting & self._pinned:
                    return None
                waiting += meeting - share
                share |= meeting
        return share

    def _takes_the_first(self, need: "Need") -> bool:
        return self._offers.meeting(need) == {need[0][0]}

    def _is_certain(self, need: "Need", meeting: "set[str]") -> bool:
        """apt takes the first alternative if it can. Any other outcome is certain only if it had no choice."""
        if self._takes_the_first(need):
            return True
        return len(meeting) < 2 and meeting == {each for name, _ in need for each in self._suppliers.get(name, ())}
