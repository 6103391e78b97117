"""Planning and applying installations, one state at a time or merged."""

from thin_runtime.common.errors import HostError, Missing, describe
from thin_runtime.common.plans import Batch, Change, Done, Failed, Unchanged
from thin_runtime.providers.packages import database, manager
from thin_runtime.providers.packages.base import Transaction
from thin_runtime.providers.packages.holding import hold_changes
from thin_runtime.providers.packages.installing import exact_versions, install, refresh_if_due, source_version
from thin_runtime.providers.packages.wanted import Wanted, is_present
from thin_runtime.states.pkg import Claims

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

    from thin_runtime.common.plans import Changes, Effects, Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_SOURCE_FOLDERS = ("/etc/apt/", "/etc/yum", "/etc/zypp/", "/etc/pacman", "/etc/apk/")
_UNMERGED = ("hold", "reinstall", "debconf", "only_upgrade")


def plan_install(host: "Reader", packages: "Sequence[Wanted]", options: "dict[str, Any]") -> "Plan":
    newest_names = [package.name for package in packages if package.version == "latest"]
    if newest_names:
        refresh_if_due(host, options)
        options = {**options, "refresh": False}
        try:
            packages = _with_latest(host, packages, newest_names, options)
        except Missing as missing:
            if _index_may_change(host):
                raise
            return Failed(str(missing))
    job = Installation(host, packages, options)
    if not (job.needed or job.holds or host.kept(Claims).shares.get(job.position)):
        return Unchanged(f"{', '.join(map(str, packages))}: installed" if packages else "no package is named")
    return job.change(host)


def _with_latest(
    host: "Reader", packages: "Sequence[Wanted]", names: "Sequence[str]", options: "Mapping[str, Any]"
) -> "list[Wanted]":
    """`latest` becomes the version on offer, or no condition if the host has that."""
    newer, installed = manager(host, options).newer(names), database(host)
    for name in names:
        if name not in newer and name not in installed.versions and not installed.providers(host, name):
            raise Missing(f"no repository has a package named {name}")
    if options.get("only_upgrade"):
        packages = [package for package in packages if package.name in installed.versions]
    return [Wanted(each.name, newer.get(each.name, "")) if each.name in names else each for each in packages]


def _index_may_change(host: "Reader") -> bool:
    paths = [name for kind, name in host.pending if kind == "path" and name.startswith(_SOURCE_FOLDERS)]
    return bool(paths) or ("repository", "") in host.pending or not manager(host).has_index()


class Installation:
    """One state's packages. `needed` are those to install, and `holds` the names to hold or release."""

    def __init__(self, host: "Reader", packages: "Sequence[Wanted]", options: "dict[str, Any]") -> None:
        self.packages = packages
        self.options = options
        self.position = host.chunk.position if host.chunk else -1
        self.needed = [package for package in packages if self._is_needed(host, package)]
        self.holds = []
        if "hold" in options:
            held = manager(host, options).holds()
            self.holds = [package.name for package in packages if (package.name in held) != bool(options["hold"])]

    def _is_needed(self, host: "Reader", package: Wanted) -> bool:
        if self.options.get("reinstall") or host.pending.get(("package", package.name), True) is None:
            return True
        if not is_present(host, package, self.options):
            return True
        version = source_version(host, package, self.options.get("verify_ssl", True)) if package.source else None
        return bool(version) and version not in database(host).versions[package.name]

    def change(self, host: "Reader") -> Change:
        installed, tool = database(host), manager(host, self.options)
        tool.checked(package.name for package in self.needed)
        predicted = hold_changes(self.holds, bool(self.options.get("hold")))
        effects: "Effects" = {("anything", ""): True} if self.needed else {}
        for package in self.needed:
            predicted[package.name] = {"old": installed.version(package.name), "new": package.version or "installed"}
            effects["package", package.name] = True
        batch = Batch(repr(sorted(self.options.items())), self, _merged) if self._may_merge(host) else None
        return Change(self._describe("install", "hold", "release"), predicted, self.apply, effects, batch)

    def _may_merge(self, host: "Reader") -> bool:
        """Only plain installations of packages that the host lacks."""
        if any(key in self.options for key in _UNMERGED) or host.kept(Claims).shares or not manager(host).merges:
            return False
        return not any(package.source or package.name in database(host).versions for package in self.needed)

    def _describe(self, installing: str, holding: str, releasing: str) -> str:
        steps = ((installing, self.needed), (holding if self.options.get("hold") else releasing, self.holds))
        return "; ".join(f"{verb} {', '.join(map(str, packages))}" for verb, packages in steps if packages)

    def apply(self, writer: "Writer") -> "Outcome":
        claims = writer.kept(Claims)
        share = claims.shares.pop(self.position, None)
        try:
            done = self._install(writer) if share is None else self._install_after_merge(writer, claims, share)
        except HostError as error:
            done = Transaction({}, describe(error))
        if share is not None and claims.before is not None:
            others = {name for names in claims.shares.values() for name in names}
            since = database(writer).changes_since(claims.before)
            ours = {*share, *done.changes} - others
            done.changes = {name: change for name, change in since.items() if name in ours}
            claims.troubled |= bool(done.error)
        return self.outcome(writer, done)

    def _install(self, writer: "Writer") -> Transaction:
        if not self.needed:
            return Transaction({})
        refresh_if_due(writer, self.options)
        done = install(writer, self.needed, self.options)
        if self.options.get("reinstall") and not done.error:
            version = database(writer).version
            again = {each.name: {"old": version(each.name), "new": version(each.name)} for each in self.needed}
            done.changes = {**again, **done.changes}
        return done

    def _install_after_merge(self, writer: "Writer", claims: Claims, share: "Sequence[str]") -> Transaction:
        """After a broken package the manager runs even if ours are there, as it would have: it then fails again."""
        missing = [package for package in self.needed if not is_present(writer, package, self.options)]
        if claims.troubled and not missing:
            missing = [package for package in self.packages if package.name in share]
        return install(writer, missing, self.options) if missing else Transaction({})

    def outcome(self, writer: "Writer", done: Transaction) -> "Outcome":
        if done.error:
            return Failed(done.error, done.changes)
        lenient = {**self.options, "resolve_capabilities": True}
        missing = [str(package) for package in self.needed if not is_present(writer, package, lenient)]
        if missing:
            return Failed(f"the package manager succeeded, but did not install {', '.join(missing)}", done.changes)
        hold = bool(self.options.get("hold"))
        try:
            manager(writer, self.options).set_holds(writer, self.holds, hold)
        except HostError as error:
            return Failed(str(error), done.changes)
        changes = {**hold_changes(self.holds, hold), **done.changes}
        if not changes:
            return Done(f"{', '.join(map(str, self.packages))}: installed", {})
        return Done(self._describe("installed", "held", "released") or f"installed {', '.join(changes)}", changes)


def _merged(writer: "Writer", jobs: "list[Installation]") -> "list[Outcome] | None":
    """The outcomes of as many of the first states as can share a transaction."""
    options = jobs[0].options
    try:
        refresh_if_due(writer, options)
    except HostError as error:
        return [Failed(str(error))]
    jobs[0].options = {**options, "refresh": False}  # in case it has to go alone
    tool = manager(writer, options)
    requests = []
    for job in jobs:
        try:
            requests.append({name: tool.target(name, v) for name, v in exact_versions(tool, job.needed).items()})
        except HostError:
            break
    shares = tool.shares(requests) if len(requests) > 1 else []
    if not shares:
        return None
    # A package that an earlier state pulls in stays a mere dependency.
    targets = [request[name] for request, share in zip(requests, shares) for name in request if name in share]
    before = database(writer)
    done = tool.transact(writer, tool.install_command(targets), wait=False)
    if done.error:
        if not done.busy:
            claims = writer.kept(Claims)
            claims.before, claims.troubled = before, False
            claims.shares = {job.position: share for job, share in zip(jobs, shares) if share}
        return None
    owners = {name: number for number, share in enumerate(shares) for name in share}
    parts: "list[Changes]" = [{} for _ in shares]
    for name, change in done.changes.items():
        parts[owners.get(name, 0)][name] = change
    return [job.outcome(writer, Transaction(part)) for job, part in zip(jobs, parts)]
