import subprocess

from orchestrator.transport.ssh import known_hosts
from orchestrator.transport.ssh.known_hosts import KnownHosts


def fingerprint(line):
    return subprocess.run(["ssh-keygen", "-lf-"], input=line, text=True, capture_output=True).stdout.split()[1]


def test_each_kind_of_key_gets_its_own_verdict(site):
    address, real = site.host.address, site.host.known_hosts_line.split(" ", 1)[1]
    other = site.keygen("other").with_suffix(".pub").read_text()
    site.host.sh("""cd /srv; ssh-keygen -qN '' -t ed25519 -f ca; ssh-keygen -qN '' -t ecdsa -f ecdsa
        cp /etc/ssh/ssh_host_ed25519_key.pub key.pub; ssh-keygen -qhs ca -I x -n signed,withdrawn key.pub""")
    site.sshd(2201, "HostKey /srv/ecdsa", "HostCertificate /srv/key-cert.pub")
    authority, ecdsa = site.host.sh("cat /srv/ca.pub"), site.host.sh("cat /srv/ecdsa.pub")
    known = site.ssh / "known_hosts"
    known.write_text(f"hashed {real}older {ecdsa}changed {other}lax {other}")
    subprocess.run(["ssh-keygen", "-Hf", known], check=True, capture_output=True)
    known.write_text(
        f"{known.read_text()}damaged\n|1|%%|x ssh-rsa !\nwild*,!wilder {real}"
        f"revoked {real}@revoked revoked,withdrawn {real}"
        f"@cert-authority signed,misnamed,withdrawn,plain {authority}plain,listed,krl {real}".rstrip()
    )
    site.project.write({"list": real})
    subprocess.run(["ssh-keygen", "-qkf", "krl", "list"], cwd=site.project.folder, check=True)
    trusted = ["hashed", "older", "lax", "wildcard", "signed", "plain"]
    names = [*trusted, "changed", "wilder", "revoked", "misnamed", "withdrawn", "listed", "krl"]
    more = {"lax": "StrictHostKeyChecking=no", "listed": "RevokedHostKeys=list", "krl": "RevokedHostKeys=krl"}
    site.roster(
        **{name: {"port": 2201, "ssh_options": [f"HostKeyAlias={name}", more.get(name, "Port=1")]} for name in names},
        behind={"jump": address, "ssh_options": ["HostKeyAlias=hashed"]},
    )
    before, said = known.read_text(), site.said("echo in")
    assert {name for name in said if said[name] == "in"} == set(trusted)
    for name, words in {
        "changed": "has changed",
        "wilder": "--accept-new-host-keys",
        "misnamed": "certificate is not valid",
        "behind": f"bastion {address}: the host key",
        **dict.fromkeys(["revoked", "withdrawn", "listed", "krl"], "is revoked"),
    }.items():
        assert words in said[name] and fingerprint(real) in said[name]
    assert f"{known}:3" in said["changed"] and "ssh-keygen -f" in said["changed"]
    assert known.read_text() == before

    said = site.said("--accept-new-host-keys", "-o", "HashKnownHosts=yes", "-t", "wilder,changed,behind", "echo in")
    assert said["wilder"] == said["behind"] == "in" and "has changed" in said["changed"]
    assert known.read_text().startswith(before + "\n") and known.read_text().count("wilder") == 1
    assert real.split()[1] in subprocess.check_output(["ssh-keygen", "-F", "wilder", "-f", known], text=True)


def test_a_large_hashed_file_is_not_searched_for_a_known_host(tmp_path, monkeypatch):
    lines = [
        f"{known_hosts._hashed(f'n{at}', at.to_bytes(20, 'big'))} ssh-ed25519 key{at // 2}\n" for at in range(10_000)
    ]
    (tmp_path / "file").write_text("".join(lines))
    file, hashes, hashed = KnownHosts(str(tmp_path / "file")), [], known_hosts._hashed
    monkeypatch.setattr(known_hosts, "_hashed", lambda *given: hashes.append(given) or hashed(*given))
    assert all(file.has(f"n{at}", f"key{at // 2}") for at in range(0, 10_000, 100))
    assert not file.has("n1", "key7")
    assert len(hashes) <= 202
