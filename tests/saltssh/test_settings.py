"""From a command line, a Saltfile, the master's configuration and a roster to hosts and a job. No host is visited."""

from pathlib import Path

import pytest

from orchestrator.errors import UsageError
from orchestrator.saltssh.arguments import read_arguments
from orchestrator.saltssh.config import load_config
from orchestrator.saltssh.functions import job_for
from orchestrator.saltssh.logins import host_key_options
from orchestrator.saltssh.options import read_command_line
from orchestrator.saltssh.refusals import refuse_what_is_lacking
from orchestrator.saltssh.rosters import load_roster
from orchestrator.saltssh.targets import targets_of


@pytest.fixture
def configured(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("SALT_CONFIG_DIR", "etc")
    project.write({"etc/master": "", "etc/roster": "a: 127.0.0.1"})

    def configure(line="", files=None):
        project.write(files or {})
        config = load_config(read_command_line(line.split())[0])
        refuse_what_is_lacking(config)
        return config

    return configure


def chosen(config, target):
    return [each.name for each in targets_of(config, load_roster(config), target, print)]


def test_the_command_line_wins_then_the_saltfile_then_includes_then_the_master(configured):
    files = {
        "Saltfile": "salt-ssh: {ssh_user: saltfile, ssh_priv: saltfile, ssh_port: 1}",
        "etc/master": "{ssh_user: m, ssh_priv: m, ssh_port: 2, output: m, jid: m, include: more, file_roots: {m: []}}",
        "etc/more": "{ssh_priv: more, output: more}",
        "etc/master.d/1.conf": "{output: d, jid: d, file_roots: {base: [one]}}",
        "etc/master.d/2.conf": "{file_roots: {base: [two]}}",
    }
    values = configured("--us typed", files).values
    assert [values[key] for key in ("ssh_user", "ssh_priv", "output", "jid")] == ["typed", "saltfile", "more", "d"]
    assert values["ssh_port"] == 2  # no option has that name, so a Saltfile cannot set it
    assert values["file_roots"] == {"base": ["one", "two"]}


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("fileserver_backend: [roots, gitfs]", "gitfs"),
        ("gitfs_remotes: [file:///srv/repo]", "gitfs_remotes"),
        ("ext_pillar: [{cmd_yaml: 'true'}, {vault: path}]", "vault"),
        ("state_auto_order: False", "state_auto_order"),
        ("master_tops: {ext_nodes: x}", "master_tops"),
        ("ssh_port: none", "ssh_port"),
        ("ssh_passwd: sdb://vault/x", "sdb"),
        ("ssh_options: [ProxyJmup=gate]", "ProxyJump"),
        ("roster: scan", "scan"),
        ("roster_file: nowhere", "nowhere"),
        ("roster_defaults: {ssh_pre_flight: x.sh}", "ssh_pre_flight"),
        ("include: site.conf", "without end"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_named_with_its_place(configured, setting, named):
    with pytest.raises(UsageError, match=f"site.conf:2: .*{named}"):
        load_roster(configured("", {"etc/master.d/site.conf": f"worker_threads: 9\n{setting}\n"}))


def test_settings_that_only_tune_salt_are_accepted_and_reach_no_host(configured):
    master = "{thin_extra_mods: x, cachedir: /x, gitfs_remotes: [], mysql.pass: x, ssh_passwd: x, failhard: True}"
    job = job_for(configured("-wWt --relenv", {"etc/master": master}), "test.ping", [])
    assert {key for key, value in job.tree.options.items() if value} == {"failhard", "__cli"}


def test_options_have_text_for_keys(configured):
    config = configured("", {"etc/master": "ssh_minion_opts: {1: 2}"})
    assert job_for(config, "test.ping", []).tree.options["1"] == 2


def test_the_roster_wins_over_its_defaults_and_they_over_options(configured):
    files = {
        "etc/master": "{roster_defaults: {port: 23, grains: {x: 1}}, ssh_port: 24, ssh_grains: {y: 2}, root_dir: .}",
        "etc/roster": "{a: {user: own, port: 25, sudo: false, grains: {z: 3}, keepalive_interval: 5}, b: 127.0.0.1}",
        "etc/salt/pki/master/ssh/salt-ssh.rsa": "",
    }
    config = configured("--user typed --sudo --identities-only --no-host-keys", files)
    a, b = load_roster(config)
    assert (a.user, a.port, a.sudo, a.grains) == ("own", 25, False, {"y": 2, "z": 3})
    assert (b.user, b.port, b.sudo, b.grains) == ("typed", 23, True, {"x": 1, "y": 2})
    assert a.ssh_options == ("ServerAliveInterval=5", "IdentitiesOnly=yes")
    assert a.priv == str(Path("etc/salt/pki/master/ssh/salt-ssh.rsa").absolute())
    assert host_key_options(config) == ["StrictHostKeyChecking=no", 'UserKnownHostsFile="/dev/null"']


def test_ansible_and_ssh_config_rosters(configured):
    files = {
        "hosts": "[web]\nw1 ansible_ssh_user=deploy\n[db]\nd1\n",
        "home/.ssh/config": "Host one two !three\n  Port 2222\nHost t*\n  User deploy\n",
    }
    ansible = configured("--roster ansible --roster-file hosts -N", files)
    assert chosen(ansible, "web") == ["w1"]
    assert [each.user for each in load_roster(ansible)] == ["deploy", "root"]
    logins = [(each.name, each.user, each.port) for each in load_roster(configured("--roster sshconfig"))]
    assert logins == [("one", "root", 2222), ("two", "deploy", 2222)]


def test_grains_and_nodegroups_read_the_roster_and_never_guess(configured):
    files = {
        "etc/roster": "{a: {grains: {role: {kind: web}}}, b: {host: 127.0.0.1}}",
        "etc/master": "nodegroups: [{web: 'G@role:kind:web'}, {rest: 'not N@web'}, {os: 'G@os:X'}, {x: 'not N@os'}]",
    }
    assert chosen(configured("-G --delimiter |", files), "role|kind|w*") == ["a"]
    assert chosen(configured("-N"), "rest") == ["b"]
    with pytest.raises(UsageError, match="has the grain `os`"):
        chosen(configured("-N"), "x")
    with pytest.raises(UsageError, match="choose one of --list and --pcre"):
        chosen(configured("-LE"), "a")


def test_roots_may_be_globs_or_follow_the_environment_but_not_be_missing(configured):
    files = {"etc/master": "file_roots: {base: ['f/*'], __env__: [f/__env__]}", "f/x/top.sls": "", "f/y/top.sls": ""}
    job = job_for(configured("", files), "state.apply", ["saltenv=y"])
    assert job.tree.states == {"base": (Path("f/x"), Path("f/y")), "y": (Path("f/y"),)}
    config = configured("", {"etc/master": "pillar_roots:\n  base: [gone]"})
    assert job_for(config, "test.ping", []).tree.pillar == {"base": ()}
    with pytest.raises(UsageError, match="master:2: `pillar_roots` names gone"):
        job_for(config, "state.apply", [])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["state.apply", "tset=True"], "did you mean `test`"),
        (["state.apply", "test=ture"], "True or False"),
        (["state.apply", "mock=True"], "no argument `mock`"),
        (["state.apply", "a", "b"], "joined by commas"),
        (["state.apply", ""], "empty"),
        (["state.apply", "pillar=x"], "mapping"),
        (["state.apply", "exclude=[{name: x}]"], "exclude"),
        (["state.apply", "saltenv=none"], "no environment `none`"),
        (["state.sls"], "needs `mods`"),
        (["state.hihgstate"], "state.highstate"),
    ],
)
def test_a_mistake_in_a_state_call_runs_nothing(configured, words, complaint):
    with pytest.raises(UsageError, match=complaint):
        job_for(configured(), words[0], words[1:])


def test_words_that_yaml_would_change_stay_text():
    words = ["- x", "# x", "a\tb", "---", "*", "!", "@x", "%x", "{x", "a: b"]
    assert read_arguments([*words, "k=1\n2"]) == (tuple(words), {"k": "1\n2"})
