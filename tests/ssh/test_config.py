import pickle
import random
import shutil
import subprocess

import pytest

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.connector import Connector
from orchestrator.transport.link import LoginSettings
from orchestrator.transport.ssh.config import SshConfig

NAMES = ["web1", "web22", "db1.example", "db"]
PATTERNS = [*NAMES, "*", "web?", "web*", "*.example", "*b*", "!web1", "!db*", "d?1.*"]


def random_lines(dice, includes):
    for _ in range(dice.randrange(3, 10)):
        patterns = dice.sample(PATTERNS, 2)
        yield dice.choice(
            [
                f"Host {' '.join(patterns)}",
                f"Match {dice.choice(['host', '!host', 'originalhost', 'final host'])} {','.join(patterns)}",
                f"Match user u{dice.randrange(3)}",
                *includes,
            ]
        )
        yield dice.choice(
            [f'User "u{dice.randrange(3)}" # who', f"port={dice.randrange(1, 99)}", "HostName %h.example"]
        )


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs OpenSSH's client")
@pytest.mark.parametrize("seed", range(25))
def test_hosts_resolve_as_in_openssh(tmp_path, seed):
    dice, main, part = random.Random(seed), tmp_path / "config", tmp_path / "part"
    part.write_text("\n".join(random_lines(dice, [])))
    main.write_text("\n".join(random_lines(dice, [f"Include {part}"])))
    connector = Connector(LoginSettings(config_file=str(main)))
    for name in NAMES:
        printed = subprocess.check_output(["ssh", "-TGF", main, name], text=True)
        wanted = dict(line.split(" ", 1) for line in printed.splitlines())
        assert connector.resolved(Target(name, name)) == (wanted["hostname"], int(wanted["port"]), wanted["user"])


@pytest.mark.parametrize(
    ("text", "host", "wanted"),
    [
        ("\nPort many", "a", "config:2: port must be a number"),
        ('User "open', "a", "config:1: a quote is not closed"),
        ("Include {path}", "a", "nested more than"),
        ("ProxyJump gate", "a", "goes round in a loop"),
        ('Match exec "true %h"', "a;b", "not safe to put into the command"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, host, wanted):
    (path := tmp_path / "config").write_text(text.format(path=path))
    with pytest.raises(Unreachable, match=wanted):
        Connector(LoginSettings(config_file=str(path))).resolved(Target("name", host))


def test_a_host_meets_only_its_own_blocks(tmp_path):
    (path := tmp_path / "config").write_text("".join(f"Host n{at} *.z{at} p{at}-*\nPort {at}\n" for at in range(1000)))
    config = SshConfig(str(path))
    assert [config.resolve(name).port for name in ("n7", "a.z80", "p900-x")] == [7, 80, 900]
    assert len(config._by_host.candidates("n7")) == 2


def test_settings_travel_to_other_processes_and_show_no_secret():
    settings = LoginSettings(passphrases=("sesame",), jump_password="sesame", trusted_keys=frozenset([("a", "b")]))
    assert pickle.loads(pickle.dumps(settings)) == settings and "sesame" not in repr(settings)
