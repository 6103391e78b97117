"""orch itself, for a site that has none: its wheel, made from the code that is running, and those that it needs."""

import re
import zipfile
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib import import_module, metadata
from pathlib import Path

import orchestrator
import thin_runtime
from orchestrator.downloads.model import Item, Platform, Wheels
from orchestrator.downloads.wheels import fetch_wheels
from orchestrator.downloads.workshop import Workshop
from orchestrator.errors import UsageError


def controller_for(platform: Platform, workshop: Workshop) -> tuple[dict[str, str], list[Item]]:
    """What the manifest says of it, and the wheels. Raises HostError."""
    if not re.fullmatch(r"3\.\d\d", platform.python):
        advice = "name one that the site has, as in --controller-python 3.11"
        raise UsageError(f"orch needs Python 3.10 or later, not {platform.python}; {advice}")
    if platform.family == "Alpine":
        raise UsageError("pyrage has no wheel for Alpine, so orch cannot be bundled for it")
    requirements = _requirements()
    wheels = fetch_wheels(Wheels(tuple(requirements), platform), workshop)
    about = {"platform": str(platform), "python": platform.python, "processor": platform.processor}
    about["start"] = Path(__file__).with_name("starter.py").read_text()
    return about, [_own_wheel(requirements, workshop), *wheels]


def _requirements() -> list[str]:
    try:
        return [each for each in metadata.requires("orch") or () if "extra ==" not in each]
    except metadata.PackageNotFoundError:  # run from a checkout
        project = Path(orchestrator.__file__).parents[1] / "pyproject.toml"
        return list(import_module("tomllib").loads(project.read_text())["project"]["dependencies"])


def _own_wheel(requirements: list[str], workshop: Workshop) -> Item:
    """The same code gives the same bytes."""
    files = {
        str(path.relative_to(package.parent)): path.read_bytes()
        for package in (Path(orchestrator.__file__).parent, Path(thin_runtime.__file__).parent)
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    version = orchestrator.__version__
    info, needs = f"orch-{version}.dist-info", "".join(f"Requires-Dist: {each}\n" for each in requirements)
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: orch\nVersion: {version}\n{needs}".encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: orch\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\norch = orchestrator.cli.main:run\n"
    hashes = {name: urlsafe_b64encode(sha256(data).digest()).decode().rstrip("=") for name, data in files.items()}
    record = "".join(f"{name},sha256={hashes[name]},{len(data)}\n" for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    path = workshop.new_folder() / f"orch-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return workshop.keep(path, path.name, purl=f"pkg:pypi/orch@{version}")
