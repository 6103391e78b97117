import io
import os
import random
import subprocess
import tarfile

import pyrage
import pytest

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.private import inside
from orchestrator.bundle.sealing import read_recipients, seal
from orchestrator.bundle.signing import Trust
from orchestrator.errors import UsageError
from tests.support.bundles import sh, shell_blocks


@pytest.fixture
def made(bundles, project, scratch):
    project.write({"states/case.sls": f"{scratch}/big: {{file.managed: [source: salt://big]}}"})
    project.write({"states/big": random.Random(1).randbytes(100_000)})
    return bundles


def refusal(folder, data):
    (folder / "bad.orch").write_bytes(data)
    with pytest.raises(UsageError) as error:
        Bundle(str(folder / "bad.orch"), Trust(str(folder / "trust"))).verify()
    return str(error.value)


def members_of(path):
    with tarfile.open(path) as archive:
        return [(info, archive.extractfile(info).read()) for info in archive]


def archive_of(members):
    rows = (info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512) for info, data in members)
    return b"".join(rows) + bytes(1024)


def test_no_byte_can_change_and_no_member_come_or_go(made, scratch):
    made.create()
    whole, members = (made.folder / "site.orch").read_bytes(), members_of(made.folder / "site.orch")
    assert archive_of(members) == whole
    edges = [at for info, _ in members for at in (info.offset_data, info.offset_data + info.size)]
    chance = random.Random(2)
    places = {at + step for at in edges for step in (-400, -1, 0)} | set(chance.sample(range(13_000), 25))
    for at in [*places, len(whole) - 1]:
        assert "is refused" in refusal(made.folder, whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]), at
    for at in (0, 100, *edges, len(whole) - 1):
        assert "is refused" in refusal(made.folder, whole[:at]), at
    assert "added after its end" in refusal(made.folder, whole + b"\0")
    assert "repeats the member private" in refusal(made.folder, archive_of([*members, members[2]]))
    assert "does not list it" in refusal(made.folder, archive_of([*members, (tarfile.TarInfo("../extra"), b"")]))
    assert "is refused" in refusal(made.folder, archive_of(members[:-1]))

    last = members[-1][0].offset_data + 50_000
    made.project.write({"bad.orch": whole[:last] + bytes([whole[last] ^ 1]) + whole[last + 1 :]})
    ran = made.apply(file="bad.orch")
    assert (ran.code, "was altered" in ran.stderr, os.listdir(scratch)) == (64, True, [])
    assert list(made.project.home.glob(".local/state/orch/bundles/site/blobs/*")) == []


def test_standard_tools_can_check_and_open_it(made):
    made.create()
    steps = "".join(shell_blocks("bundle-format.md"))
    said = sh(f"mkdir out; cp site.orch out; cp trust out/allowed_signers; cd out; {steps}", made.folder)
    assert 'Good "orch-bundle" signature for release' in said and said.count(": OK") == 2
    key = pyrage.ssh.Identity.from_buffer((made.folder / "site").read_bytes())
    private = pyrage.decrypt((made.folder / "out/private.tar.gz.age").read_bytes(), [key])
    with tarfile.open(fileobj=io.BytesIO(private)) as archive:
        assert "states/base/case.sls" in archive.getnames()


def test_who_is_trusted(made):
    made.create()
    made.key("other")
    (made.folder / "other").chmod(0o644)
    assert "--sign: " in made.create("--sign", "other", code=64).stderr
    signer, other = ((made.folder / f"{name}.pub").read_text() for name in ("signer", "other"))
    cases = {
        f"a {other}*@example.org {signer}": 0,
        f'release namespaces="orch-bundle" {signer}': 0,
        f"release {other}": 64,
        f'release namespaces="git" {signer}': 64,
        f'release valid-before="20200101" {signer}': 64,
        "": 64,
    }
    for text, code in cases.items():
        made.project.write({"signers": text})
        assert made.project.orch("bundle", "verify", "site.orch", "--trust", "signers").code == code, text
    ran = made.project.orch("bundle", "verify", "site.orch", "--trust", "trust", "--revoked", "signer.pub")
    assert ran.code == 64 and "does not trust" in ran.stderr


def test_an_agent_can_sign(made):
    with subprocess.Popen(["ssh-agent", "-D", "-a", made.folder / "agent"], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            sh("SSH_AUTH_SOCK=agent ssh-add -q signer; rm signer", made.folder)
            made.project.env["SSH_AUTH_SOCK"] = str(made.folder / "agent")
            made.create("--sign", "signer.pub")
        finally:
            agent.terminate()
    assert made.inspect("site.orch", "--trust", "trust")["signer"]["principal"] == "release"


def test_every_kind_of_site_key(made):
    age = pyrage.x25519.Identity.generate()
    made.project.write({"age": f"# a comment\n{age}\n", "age.pub": f"{age.to_public()}\n", "phrase": "open sesame\n"})
    made.key("rsa", "rsa -b 2048")
    made.key("locked", passphrase="open sesame")
    made.key("curve", "ecdsa")
    assert "only to age, Ed25519 and RSA" in made.create("--encrypt-to", "curve.pub", code=64).stderr
    assert "no private one" in made.create("--encrypt-to", "site", code=64).stderr
    made.create(*(word for name in ("age", "rsa", "locked") for word in ("--encrypt-to", f"{name}.pub")))
    for words in (["age"], ["rsa"], ["locked", "--passphrase-file", "phrase"]):
        assert made.apply("--test", "--identity", *words).code == 0
    assert "do not open this bundle" in made.apply().stderr
    assert "no usable" in made.apply("--identity", "locked", "--passphrase-file", "trust").stderr
    assert "--identity" in made.project.orch("bundle", "apply", "site.orch", "--trust", "trust").stderr


def test_an_older_bundle_needs_roll_back(made):
    made.create(output="old.orch")
    made.create("--name", "other", output="other.orch")
    made.create(output="new.orch")
    assert [made.apply("--test", file="new.orch").code, made.apply(file="old.orch").code] == [0, 0]
    assert [made.apply(file=f"{name}.orch").code for name in ("new", "new", "other")] == [0, 0, 0]
    ran = made.apply(file="old.orch")
    assert ran.code == 64 and "--roll-back" in ran.stderr
    assert made.apply("--roll-back", file="old.orch").code == 0


@pytest.mark.parametrize("size", [10, 9 << 20])
def test_a_full_disk_is_not_swallowed(bundles, size):
    def full(piece):
        raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        seal(iter([bytes(size)]), full, read_recipients([str(bundles.folder / "site.pub")]))


def test_no_member_leaves_its_folder(tmp_path):
    (tmp_path / "link").symlink_to("/")
    for name in ("/etc/x", "../x", "a/../../x", "link/x"):
        with pytest.raises(UsageError, match="outside"):
            inside(tmp_path, name)
