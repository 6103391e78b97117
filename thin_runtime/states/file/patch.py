"""Applying a diff with the host's `patch`."""

from thin_runtime.common.errors import HostError, Missing
from thin_runtime.common.plans import Change, Done, Failed, Unchanged
from thin_runtime.common.registry import state
from thin_runtime.providers.paths import absolute
from thin_runtime.providers.shell import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_OUR_OPTIONS = ("-N", "--forward", "-r", "--reject-file", "-o", "--output")


@state("file.patch", lacks=("reject_file",), ignores=("hash", "dry_run_first"))
def patch(
    host: "Reader",
    name: str,
    source: "str | list[str | dict[str, str]]",
    source_hash: "str | None" = None,
    source_hash_name: "str | None" = None,
    skip_verify: bool = False,
    template: "str | None" = None,
    context: "dict[str, Any] | None" = None,
    defaults: "dict[str, Any] | None" = None,
    options: str = "",
    strip: "int | None" = None,
) -> "Plan":
    """Apply the diff in `source` to the file or folder `name`, unless it is applied already. It needs GNU patch.

    Nothing is changed unless all of the diff applies. In a folder, `strip` takes that many parts off the front of
    the diff's paths. `options` are passed to patch. The other arguments are those of `file.managed`.
    """
    path = absolute(name)
    command = _command(host, path, words_of(options), strip)
    diff = host.sources.open(source, source_hash, skip_verify, source_hash_name).read()
    trial = host.run([*command, "--forward", "--dry-run"], diff)
    if not trial.ok:
        if host.run([*command, "--reverse", "--force", "--dry-run"], diff).ok:
            return Unchanged(f"{path} is patched already")
        error = Missing if host.pending else HostError  # patch cannot see what earlier states of a dry run would write
        raise error(f"the diff does not apply to {path}: {trial.err or trial.out}")

    def apply(writer: "Writer") -> "Outcome":
        done = writer.change([*command, "--forward"], diff, transaction=True)
        changes = {"retcode": done.retcode, "stdout": done.out, "stderr": done.err}
        return Done(f"patched {path}", changes) if done.ok else Failed(f"patching {path} failed", changes)

    return Change(f"patch {path}", {"stdout": trial.out}, apply, {("anything", ""): True})


def _command(host: "Reader", path: str, options: "list[str]", strip: "int | None") -> "list[str]":
    for option in options:
        if option.startswith(_OUR_OPTIONS):
            raise HostError(f"`options` cannot hold {option}")
    if host.which("patch") is None:
        raise Missing("the program patch is not installed")
    kind = host.files.kind(path, follow=True)
    if kind is None:
        raise host.files.absence(path, f"{path} does not exist")
    host.files.vet(path)
    real = host.files.real_path(path)
    target = ["--directory", real] if kind == "directory" else [real]
    return [
        "patch",
        "--batch",
        "--no-backup-if-mismatch",
        "--reject-file=-",
        f"--strip={strip or 0}",
        *options,
        *target,
    ]
