import hashlib
import io
import shutil
import subprocess
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

APP = {"app/bin/tool": b"tool", "app/grüße.log": b"log", "app/link": "bin/tool", "app/hard": ("app/bin/tool",)}


def make_tar(path, members, compression=""):
    """Bytes are a file, text is a link's target, and a tuple holds a hard link's."""
    with tarfile.open(path, f"w:{compression}") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.mode, info.mtime = 0o750, 1000
            if isinstance(content, bytes):
                info.size = len(content)
                tar.addfile(info, io.BytesIO(content))
            else:
                is_link = isinstance(content, str)
                info.type, info.linkname = (tarfile.SYMTYPE, content) if is_link else (tarfile.LNKTYPE, *content)
                tar.addfile(info)
    return path


def make_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100750 if isinstance(content, bytes) else 0o120777) << 16
            archive.writestr(info, content)
    return path


def extracted(target, source, more=""):
    return f"{target.name}: {{archive.extracted: [name: {target}, source: '{source}', {more}]}}\n"


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_each_format_converges(project, scratch):
    sources = {kind: make_tar(project.folder / f"a.tar.{kind}", APP, kind) for kind in ("gz", "bz2", "xz")}
    sources["zip"] = make_zip(project.folder / "a.zip", {**APP, "app/hard": b"tool"})
    if shutil.which("zstd"):
        subprocess.run(["zstd", "-q", make_tar(project.folder / "a.tar", APP)], check=True)
        sources["zstd"] = project.folder / "a.tar.zst"
    real = project.converge("".join(extracted(scratch / "deep" / kind, source) for kind, source in sources.items()))
    for kind in sources:
        app = scratch / "deep" / kind / "app"
        assert [(app / name).read_bytes() for name in ("link", "hard", "grüße.log")] == [b"tool", b"tool", b"log"]
        assert (app / "link").is_symlink() and (app / "bin/tool").stat().st_mode & 0o777 == 0o750
        assert real.states[kind]["changes"]["extracted_files"] == list(APP)
    status = (scratch / "deep/gz/app/hard").stat()
    assert (status.st_nlink, status.st_mtime) == (2, 1000)


def test_options_and_what_is_in_the_way(project, scratch):
    source = make_tar(project.folder / "a.tgz", APP, "gz")
    project.write({f"scratch/{name}": "old" for name in ("clean/app/extra", "clean/beside", "force/app/link")})
    project.converge(
        extracted(scratch / "strip", source, "options: xzf --strip 1 --exclude=*.log, enforce_toplevel: false")
        + extracted(scratch / "renamed", source, r"""options: '--transform "s/^a\(p*\)/\1&/" app/bin'""")
        + extracted(scratch / "clean", source, "clean: true")
        + extracted(scratch / "force", source, "force: true")
        + extracted(scratch / "marked", "/no/such.tar", f"if_missing: {source}")
    )
    assert names_in(scratch / "strip") == ["bin/tool", "hard", "link"]
    assert names_in(scratch / "renamed") == ["ppapp/bin/tool"]
    assert names_in(scratch / "clean") == [*sorted(APP), "beside"]
    assert (scratch / "force/app/link").is_symlink()


def test_nothing_lands_outside_and_a_bad_archive_writes_nothing(project, scratch):
    outside = scratch / "outside"
    project.write({"scratch/outside/kept": "kept"})
    (scratch / "planted").mkdir()
    (scratch / "planted/app").symlink_to(outside)
    whole = make_tar(project.folder / "whole.tar", {"app/a": b"a" * 600, "app/b": b"b"}).read_bytes()
    project.write({"cut.tar": whole[:1536], "torn.tar": whole[:700], "junk.zip": b"junk"})
    folder = project.folder
    sources = {
        "dots": make_tar(folder / "1.tar", {"app/a": b"", "app/../../outside/x": b""}),
        "zip-dots": make_zip(folder / "2.zip", {"../outside/x": b""}),
        "own-link": make_tar(folder / "3.tar", {"app/l": str(outside), "app/l/x": b""}),
        "zip-link": make_zip(folder / "4.zip", {"app/l": str(outside), "app/l/x": b""}),
        "hard": make_tar(folder / "5.tar", {"app/h": (str(outside / "kept"),)}),
        "planted": make_tar(folder / "6.tar", {"app/x": b""}),
        "flat": make_tar(folder / "7.tar", {"a": b""}),
        **{name: folder / name for name in ("cut.tar", "torn.tar", "junk.zip")},
    }
    sls = "".join(extracted(scratch / id_, source) for id_, source in sources.items())
    sls += extracted(scratch / "option", folder / "whole.tar", "options: --absolute-names")
    assert set(project.apply(sls).outcomes.values()) == {"failed"}
    assert sorted(path.name for path in scratch.iterdir()) == ["outside", "planted"]
    assert names_in(outside) == ["kept"]

    over = make_tar(folder / "8.tar", {"/app/l": str(outside / "kept"), "app/l": b"replaced"})
    assert project.apply(extracted(scratch / "over", over)).code == 0
    assert ((outside / "kept").read_text(), (scratch / "over/app/l").read_text()) == ("kept", "replaced")


def test_a_download_happens_only_when_it_is_needed(project, scratch):
    fetched = []

    class Counting(SimpleHTTPRequestHandler):
        def log_message(self, *words):
            fetched.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Counting, directory=project.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def release(content):
            digest = hashlib.md5(make_tar(project.folder / "a.tar", {"app/a": content}).read_bytes()).hexdigest()
            url = f"http://127.0.0.1:{server.server_port}/a.tar"
            return extracted(scratch / "app", url, f"source_hash: md5={digest}, source_hash_update: true")

        project.converge(release(b"one"))
        assert len(fetched) == 1
        second = release(b"two")
        release(b"tampered")
        assert "checksum" in project.apply(second).states["app"]["comment"]
        assert (scratch / "app/app/a").read_bytes() == b"one"
        assert project.apply(release(b"two")).outcomes == {"app": "changed"}
        assert (scratch / "app/app/a").read_bytes() == b"two"
        server.shutdown()


def test_unpacking_that_broke_off_is_done_again(project, scratch):
    source = make_zip(project.folder / "a.zip", {"app/a": b"new", "app/b": b"whole"})
    whole = source.read_bytes()
    source.write_bytes(whole.replace(b"whole", b"wrong"))
    project.write({"scratch/x/app/b": "old"})
    broken = project.apply(extracted(scratch / "x", source)).states["x"]
    assert (broken["result"], broken["changes"]) == (False, {"extracted_files": ["app/a"]})
    source.write_bytes(whole)
    project.converge(None)
    assert (scratch / "x/app/b").read_text() == "whole"


def test_a_password(project, scratch):
    if not shutil.which("zip"):
        pytest.skip("the program zip is not installed")
    project.write({"app/a": "inside"})
    subprocess.run(["zip", "-qr", "-P", "1234", "a.zip", "app"], cwd=project.folder, check=True)
    source = project.folder / "a.zip"
    sls = extracted(scratch / "none", source) + extracted(scratch / "right", source, "password: 1234")
    assert project.apply(sls).outcomes == {"none": "failed", "right": "changed"}
    assert names_in(scratch) == ["right/app/a"]


def test_owners_on_a_host(project, host):
    make_tar(project.folder / "a.tar", {**APP, "app/passwd": "/etc/passwd"})
    project.write({"states/a.tar": (project.folder / "a.tar").read_bytes()})
    host.sh("useradd ann")
    sls = "/srv/x: {archive.extracted: [source: 'salt://a.tar', user: ann, group: adm]}"
    project.converge(sls)
    host.sh("touch /srv/x/app/bin/new")
    assert project.apply(sls).states["/srv/x"]["changes"] == {"updated ownership": True}
    assert set(host.sh("find /srv/x/app -printf '%u:%g\n'").split()) == {"ann:adm"}
    assert host.sh("stat -c %U /etc/passwd").strip() == "root"


def test_functions(project, scratch):
    project.write({"scratch/in/a.txt": "a", "scratch/in/b.txt": "b"})
    state = project.apply(f"""
        calls:
          module.run:
            - archive.zip: [{scratch}/z.zip, in, cwd: {scratch}]
            - archive.unzip: [{scratch}/z.zip, {scratch}/out, excludes: in/b.txt]
            - archive.tar: [cf, {scratch}/t.tar, in/*.txt, cwd: {scratch}]
            - archive.gzip: [{scratch}/t.tar]
            - archive.list: [{scratch}/t.tar.gz, verbose: true]
    """).states["calls"]
    assert state["result"], state["comment"]
    assert state["changes"]["archive.zip"] == ["in/", "in/a.txt", "in/b.txt"]
    assert names_in(scratch / "out") == ["in/a.txt"]
    listed = state["changes"]["archive.list"]
    assert (listed["files"], listed["top_level_dirs"]) == (["in/a.txt", "in/b.txt"], ["in/"])
