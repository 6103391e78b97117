"""Keys, bundles and small repositories for the tests of bundles."""

import re
import subprocess
import zipfile
from pathlib import Path

from tests.support.command import ROOT


def sh(script, cwd):
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


class Bundles:
    """Runs `orch bundle` in a project that has the keys `signer` and `site`, and trusts the first."""

    def __init__(self, project):
        self.project, self.folder = project, project.folder
        for name in ("signer", "site"):
            self.key(name)
        project.write({"trust": "release " + (self.folder / "signer.pub").read_text()})

    def key(self, name, kind="ed25519", passphrase=""):
        sh(f"ssh-keygen -q -t {kind} -a 1 -N '{passphrase}' -f {name}", self.folder)

    def create(self, *words, output="site.orch", code=0):
        """Outside the site, where the network is."""
        project, inside = self.project, self.project.prefix
        sealing = [] if {"--no-encrypt", "--encrypt-to"} & set(words) else ["--encrypt-to", "site.pub"]
        project.prefix = []
        ran = project.orch("bundle", "create", *project.hosts, "-o", output, "--sign", "signer", *sealing, *words)
        project.prefix = inside
        assert ran.code == code, ran.stderr
        return ran

    def apply(self, *words, file="site.orch"):
        keys = [] if "--identity" in words else ["--identity", "site"]
        return self.project.orch("bundle", "apply", file, "--trust", "trust", *keys, "--out", "json", *words)

    def inspect(self, *words):
        return self.project.orch("bundle", "inspect", "--out", "json", *words).report


def publish(web, prefix, folder):
    """Serve a folder's files. Git's first request has a query, which a plain server ignores."""
    for path in filter(Path.is_file, folder.rglob("*")):
        web.pages[f"{prefix}/{path.relative_to(folder)}"] = path.read_bytes()
    for path in list(web.pages):
        web.pages[path.replace(prefix, f"{prefix}/.")] = web.pages[path]  # as apt spells a flat repository's
        if path.endswith("/info/refs"):
            web.pages[f"{path}?service=git-upload-pack"] = web.pages[path]


def commit(folder, script):
    """Run a script in a git repository, which is made if need be, and commit all."""
    folder.mkdir(parents=True, exist_ok=True)
    who = "-c user.name=test -c user.email=test@example.org"
    steps = f"git init -q -b main; {script}; git add -A; git {who} commit -qm change; git update-server-info"
    return sh(f"{steps}; git rev-parse HEAD", folder).strip()


def wheel(folder, name, *requires):
    folder.mkdir(exist_ok=True)
    info, needs = f"{name}-1.0.dist-info", "".join(f"Requires-Dist: {each}\n" for each in requires)
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needs}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")


def deb(folder, name, version="1.0", depends=""):
    """Add a package to the flat repository in `folder`."""
    control = folder.parent / f"{name}-{version}" / "DEBIAN/control"
    control.parent.mkdir(parents=True)
    fields = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: test\nDescription: test\n"
    control.write_text(fields + f"Depends: {depends}\n" * bool(depends))
    folder.mkdir(exist_ok=True)
    build = f"dpkg-deb -b {control.parents[1]} {name}_{version.rpartition(':')[2]}_all.deb"
    sh(f"{build}; apt-ftparchive packages . > Packages; apt-ftparchive release . > ../R; mv ../R Release", folder)


def rpm(folder, name, version="1.0", requires=""):
    """Add a package to the repository in `folder`."""
    folder.mkdir(exist_ok=True)
    head = f"Name: {name}\nVersion: {version}\nRelease: 1\nSummary: test\nLicense: MIT\nBuildArch: noarch\n"
    (folder.parent / "spec").write_text(head + f"Requires: {requires}\n" * bool(requires) + "%description\nt\n%files\n")
    places = f"-D '_topdir {folder.parent}/build' -D '_rpmdir {folder}' -D '_dbpath {folder.parent}/db'"
    sh(f"rpmbuild -bb {places} ../spec; createrepo_c -q .", folder)
