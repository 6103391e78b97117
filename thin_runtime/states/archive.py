"""A state for unpacked archives."""

from os.path import ismount

from thin_runtime.common.digests import digest_of
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.plans import Change, Done, Failed, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.common.text import to_bytes
from thin_runtime.providers import folders, paths
from thin_runtime.providers.archive.listing import Listing, recall, remember, trimmed
from thin_runtime.providers.archive.origin import Origin
from thin_runtime.providers.archive.reading import format_of
from thin_runtime.providers.archive.selection import Selection
from thin_runtime.providers.archive.unpacking import Bounds, Unpacking
from thin_runtime.providers.owners import Access

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

    from thin_runtime.common.plans import Changes, Effects, Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_MOST_NAMED = 20
_UNFINISHED = "unfinished"  # the recorded identity until all members are on the disk


@state(
    "archive.extracted",
    lacks=("signature", "source_hash_sig", "signed_by_any", "signed_by_all"),
    ignores=("keep", "keep_source", "list_options", "use_cmd_unzip", "keyring", "gnupghome", "sig_backend"),
)
def extracted(
    host: "Reader",
    name: str,
    source: "str | list[str | dict[str, str]]",
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    source_hash_update: bool = False,
    skip_files_list_verify: bool = False,
    skip_verify: bool = False,
    use_etag: bool = False,
    archive_format: "str | None" = None,
    password: "str | None" = None,
    options: "str | None" = None,
    force: bool = False,
    overwrite: bool = False,
    clean: bool = False,
    clean_parent: bool = False,
    user: "str | int | None" = None,
    group: "str | int | None" = None,
    enforce_ownership_on: "str | None" = None,
    if_missing: "str | None" = None,
    trim_output: "bool | int" = False,
    extract_perms: bool = True,
    enforce_toplevel: bool = True,
) -> "Plan":
    """Make sure that the members of the tar or zip archive `source` are in the folder `name`.

    The archive is unpacked when one of its members is missing; with `source_hash_update` also when `source_hash` has
    changed, and with `overwrite` on every run. Nothing is done if the path `if_missing` exists, or with
    `skip_files_list_verify` while the archive is the same. Its list of members is kept in the host's state folder, so
    a run with nothing to do does not fetch it, unless `use_etag` stands in for a hash.

    It must have one folder at its top, unless `enforce_toplevel` is false. `force` removes what is of another kind
    than its member. Before unpacking, `clean` removes the archive's top names and `clean_parent` all of `name`.
    `user` and `group` apply to all below the top names, or below `enforce_ownership_on`. `trim_output` lists only
    the first 100 members, or that number. `password` and `extract_perms` are for zip.

    `options` takes tar's `--strip-components`, `--exclude`, `--transform`, `--no-same-owner`, `--no-same-permissions`,
    `--numeric-owner`, `--touch`, `--skip-old-files` and names of members, or unzip's `-j`, `-n` and `-x`. The
    compression is known from the content; zstd, lz4, lzip and lzop need their programs.

    Nothing is written outside `name`, whether by a member's name, through a link in the archive or through one that is
    there. Devices and pipes are left out, and folders that exist keep their owner and mode.
    """
    arguments = dict(locals())
    if if_missing and host.files.status(paths.absolute(if_missing), follow=True):
        return Unchanged(f"{if_missing} exists")
    if clean and clean_parent:
        raise HostError("give either `clean` or `clean_parent`")
    if not isinstance(trim_output, int) and not str(trim_output).isdecimal():
        raise HostError("`trim_output` must be true, false or a number")
    if source_hash_update and host.context.may_write and host.context.state_dir is None:
        raise HostError("`source_hash_update` needs a writable state folder on the host, to remember the hash in")
    origin = Origin(host, source, source_hash, source_hash_name, skip_verify, use_etag)
    return _Extraction(host, paths.absolute(name), origin, arguments).plan(host)


class _Extraction:
    def __init__(self, host: "Reader", target: str, origin: Origin, arguments: "Mapping[str, Any]") -> None:
        self._target = target
        self._origin = origin
        self._arguments = arguments
        self._selection = Selection(format_of(origin.address, arguments["archive_format"]), arguments["options"])
        if self._selection.kind == "zip" and not arguments["extract_perms"]:
            self._selection.switches.add("own_modes")
        self._access = Access(host, arguments["user"], arguments["group"])
        self._owned = arguments["enforce_ownership_on"] and paths.absolute(arguments["enforce_ownership_on"])
        if self._owned and (".." in self._owned.split("/") or not self._is_inside(self._owned)):
            raise HostError(f"`enforce_ownership_on` must be inside {target}")
        if host.files.kind(target, follow=True) not in (None, "directory"):
            raise HostError(f"{target} exists, and is not a folder")
        key = f"{target} {origin.address.partition('?')[0]} {arguments['options']}"
        self._record = f"archive-{digest_of(to_bytes(key))[:32]}"
        self._identity = origin.identity()

    def _is_inside(self, path: str) -> bool:
        return (path + "/").startswith(self._target.rstrip("/") + "/")

    def plan(self, host: "Reader") -> "Plan":
        arguments = self._arguments
        before, listing = recall(host, self._record)
        is_known = listing is not None and before == self._identity
        if is_known and arguments["skip_files_list_verify"]:
            return Unchanged("this archive has been unpacked")
        if not self._origin.is_local and not host.files.names(self._target):
            self._origin.content()  # a dry run need not fetch it to know that it is not there
            return self._change(host, {}, lambda writer: self._unpack(writer, self._listing(), []))
        if listing is None or not is_known:
            listing = self._listing()
        missing, misfits = self._survey(host, listing)
        updated = arguments["source_hash_update"] and arguments["source_hash"] and before not in (None, self._identity)
        if not (missing or misfits or updated or before == _UNFINISHED or arguments["overwrite"]):
            if not is_known:
                remember(host, self._record, self._identity, listing)
            return combine([self._ownership_step(host, listing)], f"the archive's members are in {self._target}")
        if is_known and self._origin.is_local:
            self._origin.content()  # so that a dry run finds a wrong hash too
        doomed = self._doomed(host, listing, misfits)
        predicted = {"extracted_files": self._trimmed(list(listing.kinds)), **({"removed": doomed} if doomed else {})}
        fresh = None if is_known else listing  # the archive is read whole before anything is removed or written
        return self._change(host, predicted, lambda writer: self._unpack(writer, fresh or self._listing(), doomed))

    def _change(self, host: "Reader", predicted: "Changes", apply: "Any") -> Change:
        making = paths.make_parents(host, f"{self._target}/.", True)
        effects: "Effects" = {**(making.effects if making else {}), ("path", self._target): "directory"}
        predicted.update({"directories_created": [self._target + "/"]} if making else {})
        return Change(f"unpack the archive into {self._target}", predicted, apply, effects)

    def _listing(self) -> Listing:
        password = self._arguments["password"]
        if password is not None and self._selection.kind != "zip":
            raise HostError("only zip archives have a `password`")
        archive = self._origin.archive(self._selection.kind, password)
        listing = Listing.of(archive, self._selection)
        if archive.is_encrypted and password is None:
            raise HostError("the archive is encrypted, and there is no `password`")
        if not listing.kinds:
            raise HostError("the archive has nothing to unpack")
        if self._arguments["enforce_toplevel"] and not listing.has_one_top():
            raise HostError("the archive has no single folder at its top; `enforce_toplevel: false` accepts that")
        return listing

    def _survey(self, host: "Reader", listing: Listing) -> "tuple[bool, list[str]]":
        """Whether a member is missing, and the paths at which something of another kind stands."""
        missing, misfits = False, []
        for path, kind in listing.kinds.items():
            found = host.files.kind(f"{self._target}/{path}")
            missing = missing or found is None
            if found not in (None, kind):
                misfits.append(path)
        return missing, misfits

    def _doomed(self, host: "Reader", listing: Listing, misfits: "list[str]") -> "list[str]":
        """What is removed first. It fails if that is not allowed, or if a link that stays leads out of the target."""
        target, arguments = self._target.rstrip("/"), self._arguments
        if (arguments["clean"] or arguments["clean_parent"]) and host.files.real_path(self._target) == "/":
            raise HostError("`clean` and `clean_parent` are refused for /")
        if arguments["clean_parent"] and host.files.kind(target) == "directory" and not ismount(to_bytes(target)):
            return [target]
        if arguments["clean"] or arguments["clean_parent"]:
            names = listing.tops() if arguments["clean"] else host.files.names(target)
            return [f"{target}/{name}" for name in names if host.files.kind(f"{target}/{name}")]
        if misfits and not arguments["force"]:
            named = ", ".join(misfits[:_MOST_NAMED]) + ", ..." * (len(misfits) > _MOST_NAMED)
            raise HostError(f"in {target}, these are not of their members' kind: {named}; `force: true` removes them")
        bounds, going, doomed = Bounds(host, self._target), set(misfits), []
        for path in listing.kinds:
            parts = path.split("/")
            if not any("/".join(parts[:depth]) in going for depth in range(1, len(parts) if going else 0)):
                place = bounds.place(path)
                doomed += [place] * (path in going)
        return doomed

    def _unpack(self, writer: "Writer", listing: Listing, doomed: "list[str]") -> "Outcome":
        changes: "Changes" = {}
        unpacking = None
        remember(writer, self._record, _UNFINISHED, listing)
        try:
            for path in doomed:
                writer.files.remove(path)
                changes.setdefault("removed", []).append(path)
            making = paths.make_parents(writer, f"{self._target}/.", True, Access(writer, self._access.user))
            if making:
                making.apply(writer)
                changes["directories_created"] = [self._target + "/"]
            owner = (None, None) if self._owned else (self._access.uid, self._access.gid)
            unpacking = Unpacking(writer, self._target, self._selection, *owner)
            unpacking.run(self._origin.archive(self._selection.kind), target_is_new=making is not None)
            remember(writer, self._record, self._identity, listing)
            owning = self._ownership_step(writer, listing)
            outcome = owning.apply(writer) if owning else Done("", {})
        except (HostError, OSError) as error:
            outcome = Failed(describe(error))
        changes.update(outcome.changes)
        if unpacking and unpacking.written:
            changes["extracted_files"] = self._trimmed(unpacking.written)
        if isinstance(outcome, Failed):
            return Failed(outcome.comment, changes)
        return Done(f"unpacked {len(listing.kinds)} members into {self._target}", changes)

    def _trimmed(self, names: "list[str]") -> "list[str]":
        return trimmed(names, self._arguments["trim_output"])

    def _ownership_step(self, host: "Reader", listing: Listing) -> "Change | None":
        access, target = self._access, self._target.rstrip("/")
        if access.uid is None and access.gid is None:
            return None
        steps = []
        whole = self._owned or (self._target if listing.dotted and target else None)
        for path in [whole] if whole else [f"{target}/{name}" for name in listing.tops()]:
            follow = path == self._target
            status = host.files.status(path, follow)
            if status is None:
                raise host.files.absence(path, f"{path} does not exist, so its owner cannot be set")
            own = paths.set_access(host, path, status, access, follow)
            steps += [(path, own)] if own else []
            if host.files.kind(path, follow) == "directory":
                steps += folders.access_below(host, path, access, access, None, False)
        return _summarised(folders.by_path(self._target, steps))


def _summarised(step: "Change | None") -> "Change | None":
    if step is None:
        return None
    changes = {"updated ownership": True}

    def apply(writer: "Writer") -> "Outcome":
        outcome = step.apply(writer)
        return type(outcome)(outcome.comment, changes if outcome.changes else {})

    return Change("set the owner", changes, apply, step.effects)
