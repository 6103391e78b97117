"""States for Python packages and virtual environments."""

from thin_runtime.common.plans import Change, Done, Failed, Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.pip import Pip, failure, pinned, requirements_of
from thin_runtime.providers.pip.environments import create, python_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.common.plans import Changes, Effects, Outcome, Plan
    from thin_runtime.host.access import Reader, Writer

_GONE_FROM_PIP = (
    "use_wheel",
    "no_use_wheel",
    "mirrors",
    "build",
    "download",
    "download_cache",
    "source",
    "no_install",
    "no_download",
    "install_options",
    "global_options",
    "allow_all_external",
    "allow_external",
    "allow_unverified",
    "process_dependency_links",
    "repo",
)


@state("pip.installed", lacks=_GONE_FROM_PIP, ignores=("use_vt",))
def installed(
    host: "Reader",
    name: str,
    pkgs: "list[str | dict[str, str]] | None" = None,
    requirements: "str | list[str] | None" = None,
    editable: "str | list[str] | None" = None,
    bin_env: "str | None" = None,
    pip_bin: "str | None" = None,
    user: "str | None" = None,
    runas: "str | None" = None,
    cwd: "str | None" = None,
    env_vars: "dict[str, str] | None" = None,
    upgrade: bool = False,
    force_reinstall: bool = False,
    ignore_installed: bool = False,
    no_deps: bool = False,
    pre_releases: bool = False,
    index_url: "str | None" = None,
    extra_index_url: "str | list[str] | None" = None,
    no_index: bool = False,
    find_links: "str | list[str] | None" = None,
    trusted_host: "str | list[str] | None" = None,
    proxy: "str | None" = None,
    cert: "str | None" = None,
    timeout: "float | None" = None,
    target: "str | None" = None,
    no_binary: "str | list[str] | None" = None,
    no_cache_dir: bool = False,
    cache_dir: "str | None" = None,
    exists_action: "str | None" = None,
    log: "str | None" = None,
    extra_args: "list[str | dict[str, str]] | None" = None,
) -> "Plan":
    """Make sure that a Python requirement such as `django>=4,<5` is met, or those in `pkgs` or `requirements` files.

    `bin_env` is a virtual environment, or a pip or Python program; the default is the Python that orch runs on.
    The other arguments are pip's options of the same names. With `force_reinstall`, `ignore_installed` or
    `editable`, pip runs every time.
    """
    options = dict(locals())
    named = requirements_of([] if requirements or editable else name if pkgs is None else pkgs)
    pip = Pip(host, options)
    unmet = pip.unmet(named)
    if not unmet:
        return Unchanged("the requirements are met")

    def apply(writer: "Writer") -> "Outcome":
        before = pip.installed()
        done = pip.install(writer, [each for each in named if each in unmet])
        after = pip.installed()
        changes: "Changes" = dict.fromkeys(pinned(after, before), "Installed")
        if not done.ok:
            return Failed(failure(done), changes)
        if "Successfully installed" in done.out:
            again = {each.name: after[each.name] for each in unmet if each.name in after}
            changes = changes or dict.fromkeys(pinned(again, {}) or [each.text for each in unmet], "Installed")
            changes.update({key: True for key in ("requirements", "editable") if options[key]})
        return Done(f"installed {', '.join(changes)}" if changes else "the requirements are met", changes)

    predicted = {each.text: "Installed" for each in unmet}
    return Change(f"install {', '.join(predicted)}", predicted, apply, {("anything", ""): True})


@state("pip.removed", ignores=("use_vt", "log", "proxy", "timeout"))
def removed(
    host: "Reader",
    name: str,
    requirements: "str | list[str] | None" = None,
    bin_env: "str | None" = None,
    user: "str | None" = None,
    cwd: "str | None" = None,
    env_vars: "dict[str, str] | None" = None,
) -> "Plan":
    """Uninstall the Python package `name` if it is there, and with it those in the `requirements` files."""
    pip = Pip(host, dict(locals()))
    present = [each for each in requirements_of(name) if each.is_met(pip.installed())]
    if not present:
        return Unchanged(f"{name} is not installed")

    def apply(writer: "Writer") -> "Outcome":
        before = pip.installed()
        done = pip.uninstall(writer, present)
        gone = sorted(set(before) - set(pip.installed()))
        changes = {name if each == present[0].name else each: "Removed" for each in gone}
        if name in changes and done.ok:
            return Done(f"removed {', '.join(changes)}", changes)
        return Failed(failure(done), changes)  # pip exits with 0 when it declines to touch a system package

    return Change(f"remove {name}", {name: "Removed"}, apply)


@state(
    "virtualenv.managed",
    "virtualenv.manage",
    lacks=("distribute", "pip_download", "pip_download_cache", *_GONE_FROM_PIP),
    ignores=("use_vt", "virtualenv_bin"),
)
def managed(
    host: "Reader",
    name: str,
    python: "str | None" = None,
    venv_bin: "str | None" = None,
    system_site_packages: bool = False,
    clear: bool = False,
    prompt: "str | None" = None,
    extra_search_dir: "str | list[str] | None" = None,
    never_download: "bool | None" = None,
    user: "str | None" = None,
    requirements: "str | list[str] | None" = None,
    pip_pkgs: "list[str] | None" = None,
    cwd: "str | None" = None,
    env_vars: "dict[str, str] | None" = None,
    index_url: "str | None" = None,
    extra_index_url: "str | list[str] | None" = None,
    no_index: bool = False,
    find_links: "str | list[str] | None" = None,
    proxy: "str | None" = None,
    pre_releases: bool = False,
    no_deps: bool = False,
    no_binary: "str | list[str] | None" = None,
    pip_upgrade: bool = False,
    pip_ignore_installed: bool = False,
    pip_exists_action: "str | None" = None,
    pip_no_cache_dir: bool = False,
    pip_cache_dir: "str | None" = None,
) -> "Plan":
    """Make sure that `name` is a virtual environment, with `pip_pkgs` and the `requirements` files installed in it.

    It is made by `venv_bin`, by `virtualenv` if the host has it, or else by `python -m venv`. `clear` makes it anew on
    every run. The remaining arguments are those of `pip.installed`.
    """
    options = {key[4:] if key.startswith("pip_") else key: value for key, value in locals().items()}
    making = _making(name, options) if clear or not host.which(f"{name}/bin/python") else None
    return combine([making, _filling(host, {**options, "bin_env": name}, bool(making))], f"{name} is as it should be")


def _making(path: str, options: "dict[str, Any]") -> Change:
    def apply(writer: "Writer") -> Done:
        changes: "Changes" = {}
        if writer.which(f"{path}/bin/python"):
            changes["cleared_packages"] = pinned(Pip(writer, {**options, "bin_env": path}).installed(), {})
            changes["old"] = python_version(writer, path, options["user"])
        create(writer, path, options).check()
        return Done(f"made {path}", {**changes, "new": python_version(writer, path, options["user"])})

    effects: "Effects" = {("anything", ""): True}
    return Change(f"make {path}", {"new": path}, apply, effects)


def _filling(host: "Reader", options: "dict[str, Any]", is_new: bool) -> "Change | None":
    pip, named = Pip(host, options), requirements_of(options["pkgs"])
    if not (named or pip.files):
        return None
    wanted = [each.text for each in named] + pip.files if is_new else [each.text for each in pip.unmet(named)]

    def apply(writer: "Writer") -> "Outcome":
        before = pip.installed()
        done = pip.install(writer, named)
        new, old = pinned(pip.installed(), before), pinned(before, pip.installed())
        changes = {"packages": {"new": new or "", "old": old or ""}} if new or old else {}
        return Done(f"installed {', '.join(new) or 'nothing'}", changes) if done.ok else Failed(failure(done), changes)

    return Change(f"install {', '.join(wanted)}", {"packages": {"new": wanted}}, apply) if wanted else None
