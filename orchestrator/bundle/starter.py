"""Unpacks the controller that a bundle carries. Run as: python3 -c 'THIS TEXT' BUNDLE FOLDER

The text travels in the signed manifest, and uses only the standard library. It reads the manifest.json of the
working folder, whose signature the operator has checked, and takes nothing from the bundle that this does not list.
"""

import hashlib
import io
import json
import os
import platform
import shlex
import sys
import tarfile
import zipfile


def _wheels(bundle: str, hashes: "dict[str, str]") -> "list[bytes]":
    wheels = []
    with tarfile.open(bundle, "r:") as archive:
        for info in archive:
            content = archive.extractfile(info) if info.name in hashes and info.isfile() else None
            if content:
                wheels.append(content.read())
                if hashlib.sha256(wheels[-1]).hexdigest() != hashes.pop(info.name):
                    sys.exit(f"{bundle} is refused: {info.name} was altered")
            if not hashes:
                return wheels
    sys.exit(f"{bundle} is refused: it lacks {', '.join(hashes)}")


def main(bundle: str, folder: str) -> None:
    with open("manifest.json") as file:
        manifest = json.load(file)
    wanted = manifest["controller"]["python"], manifest["controller"]["processor"]
    if wanted != (".".join(platform.python_version_tuple()[:2]), platform.machine()):
        sys.exit(f"this controller is for Python {wanted[0]} on {wanted[1]}")
    if os.path.lexists(folder):
        sys.exit(f"{folder} exists already; name a new folder")
    hashes = {each["name"]: each["sha256"] for each in manifest["members"] if each["name"].startswith("controller/")}
    library, launcher = os.path.abspath(f"{folder}/lib"), f"{folder}/orch"
    for wheel in _wheels(bundle, hashes):
        zipfile.ZipFile(io.BytesIO(wheel)).extractall(library)
    start = f"import sys; sys.path.insert(0, {library!r}); from orchestrator.cli.main import run; run()"
    with open(launcher, "w") as file:
        file.write(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", "-c", start])} "$@"\n')
    os.chmod(launcher, 0o755)
    print(f"orch is ready: {launcher}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("name the bundle, and a new folder for orch")
    main(*sys.argv[1:])
