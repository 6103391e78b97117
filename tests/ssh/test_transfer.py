import io
import os
import random
import tarfile
from contextlib import suppress

import pytest

from orchestrator.run.transfer.landing import Landing
from orchestrator.run.transfer.remote import TransferError
from orchestrator.run.transfer.untar import Untar
from tests.support.lab import PASSWORD


def contents(folder):
    found = {}
    for path in folder.rglob("*"):
        kept = (
            os.readlink(path)
            if path.is_symlink()
            else path.is_dir() or (path.read_bytes(), path.stat().st_mode & 0o100)
        )
        found[str(path.relative_to(folder))] = kept
    return found


def test_a_folder_there_and_back_under_sudo_without_python(site):
    project, dice = site.project, random.Random(0)
    names = ["-rf", ".hidden", "a b/it's\nodd", "é/" + "long" * 50, "sub/empty", *(f"many/{at}" for at in range(450))]
    project.write({f"site/{name}": dice.randbytes(0 if "empty" in name else dice.randrange(1500)) for name in names})
    project.write({"site/big": dice.randbytes(9 << 20), "site/mounted/file": "first"})
    source = project.folder / "site"
    (source / "big").chmod(0o755)
    (source / "sub/link").symlink_to("../many")
    (source / "hollow").mkdir()
    site.host.sh("rm /usr/bin/python3*")
    site.roster(h1={"user": "ops", "sudo": True, "sudo_password": PASSWORD})
    ran = project.on_hosts("copy", "site", "/srv/site")
    assert (ran.host["status"], ran.host["return"]["path"]) == ("changed", "/srv/site")
    assert contents(site.host.disk / "srv/site") == contents(source)

    site.host.sh("cd /srv/site; chown ops:deploy many/7; chmod 640 many/7; mount -t tmpfs x mounted; ln big hard")
    project.write({"site/many/7": "new", "site/sub/added/file": "new"})
    assert project.on_hosts("copy", "site", "/srv/site").code == 0
    assert site.host.sh("stat -c '%U:%G %a' /srv/site/many/[78]") == "ops:deploy 640\nroot:root 644\n"
    site.host.sh("cd /srv/site; ln -f big hard; ln -s /etc/passwd out; mkfifo fifo")
    ran = project.on_hosts("fetch", "/srv/site/", "back")
    assert ran.code == 0 and len(ran.host["warnings"]) == 2
    assert contents(project.folder / "back/h1/site") == {**contents(source), "hard": contents(source)["big"]}


def test_a_file_arrives_whole_or_not_at_all(site):
    project = site.project
    project.write({"file": "new", "large": bytes(3 << 20)})
    with open(project.folder / "huge", "w") as huge:
        huge.truncate(50 << 30)
    site.host.sh("""cd /srv; mkdir small; mount -t tmpfs -o size=1m x small; echo old | tee small/file > kept
        chown ops kept; chmod 600 kept; ln -s kept link; mkfifo fifo""")
    assert project.on_hosts("copy", "file", "/srv/link").host["return"]["path"] == "/srv/kept"
    for source, destination, wanted in [
        ("large", "/srv/small/file", "No space left"),
        ("file", "/srv/absent/file", "cannot write in /srv/absent/"),
        ("file", "/srv/fifo", "not a regular file"),
    ]:
        ran = project.on_hosts("copy", source, destination)
        assert ran.code == 2 and wanted in ran.host["error"]
    process = project.start("copy", "-i", "roster", "huge", "/srv/kept")
    site.until("test -s /srv/.orch-*/new")
    process.kill()
    project.finish(process)
    site.until("! test -e /srv/.orch-*")
    state = site.host.sh("cd /srv; ls -A small; cat small/file kept; stat -c ' %U %a' kept")
    assert state == "file\nold\nnew ops 600\n"

    assert project.on_hosts("fetch", "/srv/kept", "back").code == 0
    site.host.sh("head -c 3000000 /dev/zero > /srv/kept")
    assert "--max-size" in project.on_hosts("fetch", "--max-size", "1M", "/srv/kept", "back").host["error"]
    assert "No such file" in project.on_hosts("fetch", "/srv/absent", "back").host["error"]
    assert contents(project.folder / "back/h1") == {"kept": (b"new", 0)}
    assert (project.folder / "back/h1/kept").stat().st_mode & 0o777 == 0o600


def archive(*members, format=tarfile.GNU_FORMAT):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w", format=format) as packed:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode, member.size = kind, target, 0o6755, 3 * (kind == tarfile.REGTYPE)
            packed.addfile(member, io.BytesIO(b"new"))
    return data.getvalue()


def unpack(root, data):
    landing = Landing(str(root))
    untar = Untar(landing, "top")
    try:
        for at in range(0, len(data), 77):
            untar.feed(data[at : at + 77])
    finally:
        landing.close()
    return untar.whole


def test_no_archive_leads_out_of_the_folder(tmp_path):
    outside, dice = tmp_path / "outside", random.Random(0)
    outside.mkdir()
    (outside / "file").write_text("old")
    paths = ["a", "a/file", "b", "b/a", ".", "..", "../..", "a/..", "../../outside", str(outside), f"{outside}/file"]
    kinds = [tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE]
    for number in range(150):
        root = tmp_path / f"host{number % 30}"  # later rounds meet what earlier ones left
        members = [
            (dice.choice(paths[: dice.choice([4, 4, 11])]), dice.choice(kinds), dice.choice(paths)) for _ in "12345"
        ]
        with suppress(TransferError, OSError):
            unpack(root, archive(*members))
        for path in root.rglob("*"):
            assert os.path.realpath(path).startswith(str(root)) and not path.lstat().st_mode & 0o6000
    assert contents(outside) == {"file": (b"old", 0)} and (outside / "file").stat().st_nlink == 1
    assert all(path.name.startswith(("host", "outside")) for path in tmp_path.iterdir())


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
def test_every_tar_format_and_a_cut_stream(tmp_path, format):
    name = "é" * 40 + "/" + "x" * 90
    data = archive((name, tarfile.REGTYPE, ""), format=format)
    assert not unpack(tmp_path, data[: data.index(b"new") + 2])
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert unpack(tmp_path, data) and (tmp_path / "top" / name).read_text() == "new"


@pytest.mark.parametrize("shell", ["busybox", "bash"])
def test_hosts_with_other_tools(site, shell):
    project = site.project
    if shell == "busybox":
        site.unpack("busybox")
        site.host.sh("busybox --install -s /usr/local/bin; rm /usr/local/bin/setpriv")
    site.host.sh(f"ln -sf /usr/bin/{shell} /usr/bin/sh; chsh -s /bin/sh root")
    project.write({"site/a": "a", "site/b": "b", "site/sub/" + "long" * 40: "c", "script": "echo $1 Ё; cat"})
    assert project.on_hosts("copy", "site", "/srv/").code == 0
    site.host.sh("chown ops /srv/site/b")
    assert (
        project.on_hosts("copy", "site/.", "/srv/site").code
        == project.on_hosts("copy", "site/b", "/srv/site").code
        == 0
    )
    assert project.on_hosts("fetch", "/srv/site", "back").code == 0
    assert contents(project.folder / "back/h1/site") == contents(project.folder / "site")
    assert site.host.sh("stat -c %U /srv/site/[ab]") == "root\nops\n"
    host = site.run("--script", "script", "one").host
    assert (host["stdout"], host["stderr"], host["retcode"]) == ("one Ё\n", "", 0)
    assert site.run("--timeout", "2.5", "sleep 600; true").host["status"] == "unknown"
    site.until("! pgrep -f 'sleep [6]00'")
