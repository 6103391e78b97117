"""The runtime on every Python that pyenv has here, from 3.6 on."""

import subprocess

import pytest

from tests.support.command import ROOT
from tests.support.lab import PYTHONS

FOUND = [path for path in sorted(PYTHONS.glob("3.*/bin/python3")) if int(path.parts[-3].split(".")[1]) >= 6]
IMPORT_ALL = """
import os, sys
sys.path.insert(0, ".")
for folder, _, names in os.walk("thin_runtime"):
    for name in names:
        if name.endswith(".py"):
            __import__((folder + "/" + name[:-3]).replace("/", ".").replace(".__init__", ""))
"""


@pytest.mark.parametrize("python", FOUND, ids=lambda path: path.parts[-3])
def test_the_runtime_works(project, scratch, python):
    subprocess.run([python, "-ISB", "-c", IMPORT_ALL], cwd=ROOT, check=True)
    project.env.update(LANG="C", LC_ALL="C", PYTHONUTF8="1")
    sls = f"""
        {scratch}/café/naïve: {{file.managed: [contents: grüße, makedirs: true, replace: false]}}
        more: {{file.append: [name: {scratch}/café/naïve, text: 世界, require_in: [copy]]}}
        copy: {{cmd.run: [name: cp naïve copié; echo $LC_ALL, cwd: {scratch}/café, creates: {scratch}/café/copié]}}
    """
    assert project.converge(sls, "--python", python).states["copy"]["changes"]["stdout"] == "C"
    for path in (project.folder / "state_dir/runtime").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert project.apply(None, "--python", python).code == 0, "a torn cache is only a miss"
    assert (scratch / "café/copié").read_text() == "grüße\n世界\n"
