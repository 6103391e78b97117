"""The ways in which orch reaches its users."""

import subprocess
import sys

import pytest

from tests.support.command import ROOT


def test_the_demo_plays_and_leaves_nothing_behind(project):
    temporary = project.folder / "tmp"
    temporary.mkdir()
    env = {**project.env, "TMPDIR": str(temporary)}
    done = subprocess.run([sys.executable, "-m", "examples.demo"], cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "+workers = 8" in done.stdout and "exit code 2" in done.stdout
    assert not list(temporary.iterdir()) and not list(project.home.iterdir())


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_an_installed_orch_works_outside_the_checkout(project, scratch, how):
    """The libraries are those of this environment; orch itself is installed from what is committed."""
    pip, installed, source = [sys.executable, "-m", "pip", "-q"], project.folder / "installed", f"git+file://{ROOT}"
    if how == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", project.folder, source], check=True)
        (source,) = project.folder.glob("orch-*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", installed, source], check=True)
    project.env["PYTHONPATH"] = str(installed)
    project.write({"states/case.sls": f"{scratch}/a: {{file.managed: [contents: '{{{{ grains.id }}}}']}}"})
    where = [sys.executable, "-c", "import orchestrator, thin_runtime as t; print(orchestrator.__file__, t.__file__)"]
    assert subprocess.check_output(where, cwd=project.folder, env=project.env, text=True).count(str(installed)) == 2
    subprocess.run(
        [installed / "bin/orch", "apply", *project.hosts, "case"], cwd=project.folder, env=project.env, check=True
    )
    assert (scratch / "a").read_text() == "local\n"
    assert "hosts" in project.orch("schema", "inventory").stdout
