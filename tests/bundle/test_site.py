import json
import os
import random
import shutil
import signal
from hashlib import sha256
from pathlib import Path

from tests.support.bundles import commit
from tests.support.waiting import eventually

SECRET = "swordfish-4711"
PILLAR = {"pillar/top.sls": "base: {'*': [secret]}", "pillar/secret.sls": f"password: {SECRET}\nfiller: {'x' * 20000}"}


def holding(text, *folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


def test_the_tree_arrives_as_it_was(bundles, project, scratch):
    big = random.Random(1).randbytes(50_000)
    project.write(
        {
            **PILLAR,
            "states/case.sls": f"""
                {scratch}/tree:
                  file.recurse: [source: salt://tree, file_mode: keep, include_empty: true, keep_symlinks: true]
                {scratch}/text: {{file.managed: [contents: "{{{{ salt['own.word']() }}}} {{{{ pillar.colour }}}}"]}}
                {scratch}/linked: {{file.managed: [source: salt://formula/file]}}
                {scratch}/through: {{file.managed: [source: salt://tree/link]}}
                {scratch}/upper: {{file.managed: [source: salt://shadowed]}}
            """,
            "states/more.sls": "more: test.nop",
            "states/_modules/own.py": "def word():\n    return 'own'\n",
            "states/tree/big": big,
            "states/tree/same": big,
            "states/tree/näme [1]": "small",
            "states/shadowed": big,
            "second/shadowed": "lower",
            "elsewhere/file": "from outside",
        }
    )
    states = project.folder / "states"
    (states / "tree/big").chmod(0o755)
    (states / "tree/empty").mkdir()
    (states / "tree/link").symlink_to("big")
    (states / "formula").symlink_to("../elsewhere")
    bundles.create("--states", "states", "--states", "second", "--set", "colour=red")
    for name in ("states", "second", "elsewhere", "pillar"):
        shutil.rmtree(project.folder / name)
    assert set(bundles.apply().outcomes.values()) == {"changed"}
    assert sorted(os.listdir(scratch / "tree")) == ["big", "empty", "link", "näme [1]", "same"]
    assert [(scratch / "tree" / name).stat().st_mode & 0o777 for name in ("big", "same")] == [0o755, 0o644]
    assert os.readlink(scratch / "tree/link") == "big"
    assert (scratch / "through").read_bytes() == (scratch / "upper").read_bytes() == big
    assert [(scratch / name).read_text() for name in ("text", "linked")] == ["own red\n", "from outside"]
    ran = bundles.apply("--set", "colour=blue", "--only", f"{scratch}/text", "--detailed-exit-codes")
    assert (ran.code, len(ran.states), (scratch / "text").read_text()) == (3, 1, "own blue\n")
    assert list(bundles.apply("more").states) == ["more"]


def test_no_secret_is_readable_in_it_or_left_behind(bundles, project, scratch, tmp_path_factory):
    wait = f"touch {scratch}/begun; test ! -e {scratch}/slow || sleep 60"
    project.write({**PILLAR, "states/case.sls": f"a: {{cmd.run: [name: 'echo {{{{ pillar.password }}}}; {wait}']}}"})
    project.write({"top.sls": "base: {}"})
    bundles.create("--states", "states", "--states", ".")  # a root that holds the pillar and the signing key
    whole = (project.folder / "site.orch").read_bytes()
    assert SECRET.encode() not in whole
    assert sha256((project.folder / "pillar/secret.sls").read_bytes()).hexdigest().encode() not in whole
    assert not [entry for entry in bundles.inspect("site.orch")["contents"] if entry["name"].endswith("/signer")]
    shutil.rmtree(project.folder / "pillar")
    project.env["TMPDIR"] = str(scratch)
    assert bundles.apply().code == bundles.apply("--show-secrets", "--no-history").code == 0
    assert holding(SECRET, project.folder) == []

    (scratch / "begun").rename(scratch / "slow")
    memory = tmp_path_factory.mktemp("memory")
    words = ["bundle", "apply", "site.orch", "--trust", "trust", "--identity", "site", "--memory", memory]
    process = project.start(*words, start_new_session=True)
    eventually((scratch / "begun").exists)
    assert holding(SECRET, memory) and not holding(SECRET, project.folder)
    os.killpg(process.pid, signal.SIGKILL)
    project.finish(process)
    eventually(lambda: not os.listdir(memory))


def test_updates_leave_out_what_the_site_has(bundles, project, scratch):
    chance = random.Random(1)
    project.write({"states/case.sls": f"{scratch}: {{file.recurse: [source: salt://files]}}"})
    project.write({"states/files/kept": chance.randbytes(2_000_000), "states/files/changed": chance.randbytes(50_000)})
    head = commit(project.folder / "states", "true")
    bundles.create(output="v1.orch")
    bundles.create(output="again.orch")
    first, again = bundles.inspect("v1.orch"), bundles.inspect("again.orch")
    assert first["contents"] == again["contents"] and first["commit"] == head

    project.write({"states/files/changed": chance.randbytes(50_000), "states/files/new": "new", **PILLAR})
    (project.folder / "site").rename(project.folder / "away")
    bundles.create("--since", "v1.orch", output="v2.orch")
    bundles.create("--since", "v2.orch", output="v3.orch")
    (project.folder / "away").rename(project.folder / "site")
    second = bundles.inspect("v2.orch", "--against", "v1.orch")
    assert second["size"] < 100_000 and second["commit"] == f"{head}-dirty"
    assert {how: [entry["name"] for entry in entries] for how, entries in second["differences"].items()} == {
        "added": ["states/base/files/new"],
        "changed": ["pillar", "states/base/files/changed"],
        "removed": [],
    }
    assert bundles.apply("--test", "--store", "one", file="v3.orch").code == 0  # its bases lie beside it
    (project.folder / "v1.orch").rename(project.folder / "home/v1.orch")
    ran = bundles.apply(file="v2.orch")
    assert ran.code == 64 and first["id"] in ran.stderr and os.listdir(scratch) == []
    assert bundles.apply("--test", "--store", "two", "--base", "home/v1.orch", file="v2.orch").code == 0
    assert [bundles.apply(file=name).code for name in ("home/v1.orch", "v2.orch", "v3.orch")] == [0, 0, 0]
    for name in ("kept", "changed", "new"):
        assert (scratch / name).read_bytes() == (project.folder / "states/files" / name).read_bytes()
    kept = sha256((scratch / "kept").read_bytes()).hexdigest()
    (project.home / ".local/state/orch/bundles/site/blobs" / kept).write_text("rotten")
    assert bundles.apply(file="v3.orch").code == 64


def test_parts(bundles, project, scratch):
    data = random.Random(1).randbytes(300_000)
    project.write({"states/case.sls": f"{scratch}/big: {{file.managed: [source: salt://big]}}", "states/big": data})
    bundles.create("--split", "4K", "--no-encrypt")
    bundles.create("--split", "100K", "--no-encrypt")
    parts = sorted(project.folder.glob("site.orch*"))
    assert [part.suffix for part in parts] == [".001", ".002", ".003", ".004"]
    assert max(part.stat().st_size for part in parts) == 100 << 10
    project.write({"joined.orch": b"".join(map(Path.read_bytes, parts))})
    assert [bundles.apply(file=name).code for name in ("site.orch", "site.orch.001", "joined.orch")] == [0, 0, 0]
    assert (scratch / "big").read_bytes() == data
    parts[2].unlink()
    ran = bundles.apply()
    assert ran.code == 64 and "site.orch.003 missing" in ran.stderr


def test_a_receipt_brings_real_grains_out(bundles, project, scratch, web):
    web.pages = {"/guessed": b"guessed", "/real": b"real"}
    which = "{{ 'guessed' if grains.kernelrelease == '6.1.0' else 'real' }}"
    sls = f"{scratch}/file: {{file.managed: [source: '{web.url}/{which}', skip_verify: true]}}"
    project.write({"states/case.sls": sls})
    assert "the platform is not known" in bundles.create().stderr
    web.paths()
    ran = bundles.apply()
    assert ran.code == 2 and f"{web.url}/real is not in the bundle" in ran.host["states"][0]["comment"]
    assert web.paths() == [] and "grains" not in ran.host
    host = json.loads((project.folder / "site.receipt.json").read_text())["hosts"]["local"]
    assert host["grains"]["kernelrelease"] == os.uname().release and "dpkg" in host["packages"]
    shown = project.orch("runs", "show", "site.receipt.json")
    assert shown.code == 0 and "is not in the bundle" in shown.stdout and "release" in shown.stdout

    project.write({"grains.json": project.on_hosts("show", "grains").stdout})
    for words in (["--receipt", "site.receipt.json"], ["--grains", "grains.json"], ["--add-url", f"{web.url}/real"]):
        bundles.create(*words)
        assert f"{web.url}/real" in [entry["name"] for entry in bundles.inspect("site.orch")["contents"]]
    assert bundles.apply().code == 0 and (scratch / "file").read_text() == "real"
