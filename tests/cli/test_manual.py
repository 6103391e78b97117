"""The manual's examples, run as they are written."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from orchestrator import yaml_io
from orchestrator.cli.parsers import all_parsers
from tests.support.command import ORCH, ROOT
from tests.support.waiting import eventually

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_command_line_uses_options_that_exist():
    parsers, seen = {parser.prog: parser for parser in all_parsers()}, 0
    for page in PAGES:
        for line in re.findall(r"^(?:\$ )?(orch [a-z].*)$", "\n".join(blocks(page, "(?:sh|console)")), re.MULTILINE):
            words = shlex.split(line.rstrip("\\"), comments=True)
            parser = parsers.get(" ".join(words[:3])) or parsers[" ".join(words[:2])]
            used = {word[2:].partition("=")[0] for word in words if re.match("--[a-z]", word)}
            assert words[1] in ("run", "salt-ssh") or used <= parser.options.keys(), f"{page.name}: {line}"
            seen += 1
    assert seen


def test_a_first_apply(project, host):
    project.write({"bin/orch": f'#!/bin/sh\nexec {shlex.join(ORCH)} "$@"\n'})
    (project.folder / "bin/orch").chmod(0o755)
    project.write({"home/.ssh/config": f"Host web1\n  HostName {host.address}\n"})
    env = {**project.env, "PATH": f"{project.folder}/bin:{project.env['PATH']}"}
    script = "".join(blocks("first-apply.md", "sh"))
    subprocess.run([*project.prefix, "sh", "-ec", script], cwd=project.folder, env=env, check=True)
    assert host.sh("cat /etc/motd; wc -l < /var/log/motd-changes") == "web1 is run by the web team.\n1\n"


@pytest.fixture
def example_site(project, scratch):
    shutil.copytree(ROOT / "examples/site", project.folder, dirs_exist_ok=True)
    hosts = {
        name: {"via": "local", "state_dir": f"{scratch}/{name}.state", "pillar": {"root": f"{scratch}/{name}"}}
        for name in ("web1", "db1", "cache1")
    }
    project.write({"hosts": json.dumps(hosts)})
    return project


def test_the_python_api(example_site):
    printed = [
        subprocess.check_output([sys.executable, "-c", code], cwd=example_site.folder, env=example_site.env, text=True)
        for code in blocks("python-api.md", "python")
    ]
    assert printed[0] == "b'Linux\\n'\nLinux\nweb1 changed ['shop-folder', 'shop-config', 'shop-reload']\n0\n"
    assert printed[1] == "web1 changed\ndb1 changed\ncache1 changed\n"


def test_orchestration_and_orch_yml(example_site):
    (config,) = (block for block in blocks("inventories.md", "yaml") if block.startswith("inventory:"))
    steps = blocks("unattended.md", "yaml")[-1]
    files = {"states/release.sls": steps, "states/shop/schema.sls": "a: test.nop", "formulas/nginx/x": ""}
    example_site.write({**files, "orch.yml": config})
    ran = example_site.orch("orchestrate", "release", "--test", "--out", "json")
    assert {name: host["status"] for name, host in ran.hosts.items()} == {
        "web1": "changed",
        "db1": "ok",
        "cache1": "changed",
    }


def test_every_yaml_example_without_jinja_parses():
    examples = [block for page in PAGES for block in blocks(page, "yaml") if not re.search(r"\{[{%]", block)]
    assert all(yaml_io.load(example) for example in examples) and examples


def test_writing_a_state(project, tmp_path_factory):
    state, test = blocks("writing-a-state.md", "python")
    copy = tmp_path_factory.mktemp("checkout")
    for package in ("orchestrator", "thin_runtime"):
        shutil.copytree(ROOT / package, copy / package)
    (copy / "thin_runtime/states/motd.py").write_text(state)
    project.env["PYTHONPATH"] = str(copy)
    (scratch := project.folder / "scratch").mkdir()
    exec(test, defined := {})
    defined["test_motd"](project, scratch)


def test_the_crontab_line_and_the_timer_in_their_bare_environments(fleet):
    """The host is its own controller here, with this checkout and its libraries, and logs in to itself."""
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the libraries must suit the test host's Python 3.11")
    (host,) = fleet(systemd=True, shown={"/opt/checkout": ROOT, "/opt/libraries": Path(yaml.__file__).parents[1]})
    host.sh(f"""
        mkdir -p /opt/orch/bin /srv/site/states; cd /srv/site; echo {host.address} > hosts
        printf '#!/bin/sh\\nPYTHONPATH=/opt/checkout:/opt/libraries exec python3 -m orchestrator "$@"' > orch
        mv orch /opt/orch/bin
        chmod +x /opt/orch/bin/orch; echo "base: {{'*': [a]}}" > states/top.sls
        echo '/home/deploy/made: {{file.managed: [contents: x]}}' > states/a.sls
        su deploy -c 'ssh-keygen -qt ed25519 -N "" -f ~/.ssh/id_ed25519; cd ~/.ssh; cp id_ed25519.pub authorized_keys'
        echo "{host.known_hosts_line.strip()}" > /etc/ssh/ssh_known_hosts""")
    for unit in blocks("unattended.md", "ini"):
        host.sh(f"cat > {unit.split()[1]} <<'END'\n{unit.replace('OnCalendar=03:15', 'OnActiveSec=0')}END")
    host.sh("sed -i 's/RandomizedDelaySec=.*/AccuracySec=1ms/' /etc/systemd/system/orch-apply.timer")
    host.sh("systemctl start orch-apply.timer")
    eventually(lambda: "/home/deploy/made" in host.sh("journalctl -u orch-apply.service"))
    (line,) = blocks("unattended.md", "crontab")
    job = line.split(None, 5)[5].strip().replace("--splay 300", "--splay 0.1")
    # At its start cron runs what is marked @reboot, in the same environment as any other line.
    host.sh(f"echo '@reboot ({job}) > ~/mail 2>&1; echo $? > ~/code' | crontab -u deploy -")
    host.sh("rm -f /run/crond.reboot; systemctl restart cron")
    eventually(lambda: host.sh("cat /home/deploy/code", check=False))
    assert host.sh("cat /home/deploy/code /home/deploy/mail") == "0\n"
