"""Functions for Python packages. Keyword arguments, such as `bin_env` and `user`, are those of `pip.installed`."""

from thin_runtime.common.registry import READS, WRITES, function
from thin_runtime.providers.pip import Pip, environments, requirements_of
from thin_runtime.providers.pip.requirements import canonical

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader, Writer
    from thin_runtime.host.processes import Completed
    from thin_runtime.providers.pip.requirements import Requirement


def _named(pkgs: "Any") -> "list[Requirement]":
    """In text, a comma separates requirements unless another condition follows it."""
    import re

    return requirements_of(
        re.split(r",(?!\s*[<>=!~])(?![^\[]*\])", pkgs) if pkgs and isinstance(pkgs, str) else pkgs or []
    )


def _result(host: "Reader", done: "Completed") -> "dict[str, Any]":
    host.retcode = done.retcode
    return {"pid": done.pid, "retcode": done.retcode, "stdout": done.out, "stderr": done.err}


@function("pip.install", effect=WRITES)
def install(host: "Writer", pkgs: "Any" = None, requirements: "Any" = None, **options: "Any") -> "dict[str, Any]":
    """Run `pip install`, and give its exit code and output."""
    return _result(host, Pip(host, {**options, "requirements": requirements}).install(host, _named(pkgs)))


@function("pip.uninstall", effect=WRITES)
def uninstall(host: "Writer", pkgs: "Any" = None, requirements: "Any" = None, **options: "Any") -> "dict[str, Any]":
    """Run `pip uninstall`, and give its exit code and output."""
    return _result(host, Pip(host, {**options, "requirements": requirements}).uninstall(host, _named(pkgs)))


@function("pip.list", effect=READS)
def list_(host: "Reader", prefix: "str | None" = None, bin_env: "str | None" = None, **options: "Any") -> "Any":
    """The version of each package, or of those whose name starts with `prefix`."""
    found = Pip(host, {**options, "bin_env": bin_env}).listing()
    return {name: version for name, version in found.items() if canonical(name).startswith(canonical(prefix or ""))}


@function("pip.freeze", effect=READS)
def freeze(host: "Reader", bin_env: "str | None" = None, **options: "Any") -> "list[str]":
    """The lines of `pip freeze --all`."""
    return Pip(host, {**options, "bin_env": bin_env}).look("freeze", "--all").check().out.splitlines()


@function("pip.version", effect=READS)
def version(host: "Reader", bin_env: "str | None" = None, **options: "Any") -> str:
    """pip's own version."""
    return Pip(host, {**options, "bin_env": bin_env}).look("--version").check().out.split()[1]


@function("pip.is_installed", effect=READS)
def is_installed(host: "Reader", pkgname: str, bin_env: "str | None" = None, **options: "Any") -> bool:
    """Whether the package is installed."""
    return canonical(pkgname) in Pip(host, {**options, "bin_env": bin_env}).installed()


@function("pip.list_upgrades", effect=READS)
def list_upgrades(host: "Reader", bin_env: "str | None" = None, **options: "Any") -> "dict[str, str]":
    """The newest version of each package that is out of date."""
    return Pip(host, {**options, "bin_env": bin_env}).listing("--outdated", column="latest_version")


@function("pip.upgrade_available", effect=READS)
def upgrade_available(host: "Reader", pkg: str, bin_env: "str | None" = None, **options: "Any") -> bool:
    """Whether the package is out of date."""
    return canonical(pkg) in map(canonical, list_upgrades(host, bin_env, **options))


@function("virtualenv.create", effect=WRITES)
def create(host: "Writer", path: str, **options: "Any") -> "dict[str, Any]":
    """Make a virtual environment, with the arguments of the state `virtualenv.managed`."""
    return _result(host, environments.create(host, path, options))
