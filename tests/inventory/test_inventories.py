import json

import pytest

from orchestrator.api import UsageError, load_inventory, select
from tests.support.command import ROOT

FORMS = {
    "list": "# shop\nh1\n\n  deploy@h2:2222   # new\nh1\n",
    "ini": "[web]\nh1\n[db]\nh2 ansible_port=2222 note='a b'\n"
    '[db:vars]\nansible_user = "deploy"\n[all:children]\ndb\n',
    "ansible": "all:\n  hosts:\n    h1:\n  children:\n    db:\n"
    "      vars: {ansible_user: deploy}\n      hosts:\n        h2:2222:\n",
    "roster": "h1: h1\n{% for n in [2] %}\nh{{ n }}:\n  user: deploy\n  port: '2222'\n{% endfor %}\n",
    "ours": "groups:\n  db: {user: deploy}\nhosts:\n  h1:\n  h2: {groups: [db], port: 2222}\n",
    "json": json.dumps({"h1": {}, "h2": {"user": "deploy", "port": 2222}}, indent=1),
    "yaml-list": "- h1\n- deploy@h2:2222\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **more):
        for name, content in {"hosts": text, **more}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode())
        return load_inventory("hosts")

    return load


def logins(targets):
    return [(each.name, each.host, each.user, each.port) for each in targets]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_as_people_save_it(load, form):
    text = FORMS[form]
    for saved in (text, "\ufeff" + text.replace("\n", " \r\n"), text.rstrip(), "\n\n" + text.replace("\n", "\r")):
        assert logins(load(saved)) == [("h1", "h1", None, None), ("h2", "h2", "deploy", 2222)]


def test_ranges_addresses_and_ports(load):
    names = [each.name for each in load("n[08-10]\nr[a:b][1,3]\n[::1]:22\nfe80::2\nbox:2201\nbox:2202\n[1-2].lan")]
    assert names == [
        "n08",
        "n09",
        "n10",
        "ra1",
        "ra3",
        "rb1",
        "rb3",
        "::1",
        "fe80::2",
        "box:2201",
        "box:2202",
        "1.lan",
        "2.lan",
    ]
    assert logins(load_inventory("a@x:22,y[1,2]")) == [
        ("x", "x", "a", 22),
        ("y1", "y1", None, None),
        ("y2", "y2", None, None),
    ]


def test_layers_of_ansible_variables(load):
    text = "[b]\nh1\nh2\nh3 ansible_user=own\n[top:children]\nb\n"
    text += "[top:vars]\nansible_user=top\nansible_port=1\n[b:vars]\nansible_user=b"
    more = {
        "group_vars/all.yml": "ansible_become: yes\nsecret: !vault |\n  $ANSIBLE_VAULT;1.1\n",
        "host_vars/h2/ssh.yml": "ansible_user: file\nansible_ssh_common_args: -J jump -o 'Compression yes'",
    }
    first, second, third = load(text, **more)
    assert [each.user for each in (first, second, third)] == ["b", "file", "own"]
    assert (first.port, first.sudo, first.groups) == (1, True, ("b", "top"))
    assert second.ssh_options == ("ProxyJump=jump", "Compression yes")


def test_a_folder_and_a_program(tmp_path):
    listing = {"web": ["w1"], "db": {"hosts": ["d1"]}, "_meta": {"hostvars": {"d1": {"ansible_host": "10.0.0.1"}}}}
    (tmp_path / "a").write_text("first")
    (tmp_path / "a~").write_text("backup")
    (tmp_path / "cloud").write_text(f"#!/bin/sh\necho '{json.dumps(listing)}'")
    (tmp_path / "cloud").chmod(0o755)
    found = [(each.name, each.host, each.groups) for each in load_inventory(tmp_path)]
    assert found == [("first", "first", ()), ("w1", "w1", ("web",)), ("d1", "10.0.0.1", ("db",))]


def test_the_example():
    targets = {each.name: each for each in load_inventory(ROOT / "inventory.example.yml")}
    assert targets["web02.example.org"].pillar == {"nginx": {"workers": 4}}
    assert (targets["db1"].jump, targets["db1"].sudo, targets["legacy"].noop) == ("bastion.example.org", True, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("h1\nh2:twenty", "hosts:2: the port `twenty`"),
        ("h1\n-oProxyCommand=id", "hosts:2: `-oProxyCommand=id` would be read as an option"),
        ("h1\n$(id)", "hosts:2: `$(id)` is not a host name"),
        ("h1\n10.0.0.1 h2", "hosts:2: `h2` follows the host"),
        ("h1\nh2 user=deploy", "hosts:2: a host list has no `user=`"),
        ("h1\nh[9-1]", "hosts:2: the range [9-1] runs backwards"),
        ("h1\nh[1-9999][1-9999]", "hosts:2: `h[1-9999][1-9999]` stands for more than"),
        ("[a]\nh1 ansible_usr=x", "hosts:2: there is no variable `ansible_usr`; did you mean `ansible_user`?"),
        ("[web]\n[wbe:vars]", "hosts:2: there is no group `wbe`"),
        ("[a:children]\nb\n[b:children]\na", "hosts:4: the group `a` would contain itself"),
        ("h1:\n  usre: root", "hosts:2: there is no setting `usre`; did you mean `user`?"),
        ("h1:\n  host: -oProxyCommand=id", "hosts:2: `-oProxyCommand=id` would be read as an option"),
        ("h1:\n  passwd: 0123", "hosts:2: `passwd` must be text"),
        ("h1:\nuser: root", "hosts:2: `user` is a setting"),
        ("h1: a\nh1: b", "hosts:2: the key `h1` is given twice"),
        ("hosts:\n  h1: {groups: [dbs]}\ngroups: {db: {}}", "hosts:2: the group `dbs`"),
        ("all:\n  host:\n    h1:", "hosts:2: a group has `hosts`"),
    ],
)
def test_mistakes_name_their_line(load, text, words):
    with pytest.raises(UsageError) as raised:
        load(text)
    assert words in str(raised.value)


def test_targeting(load):
    targets = load("hosts:\n  web[08-11]: {groups: [web], grains: {rack: a}}\n  db1: {pillar: {role: db}}")

    def chosen(expression):
        return " ".join(each.name for each in select(targets, expression))

    assert chosen("db1,web10") == "web10 db1"
    assert chosen("web[09-10]") == "web09 web10"
    assert chosen("web and not web[08-10]") == "web11"
    assert chosen("I@role:db or ( G@rack:a and *9 )") == "web09 db1"
    assert chosen("all") == chosen("*") == "web08 web09 web10 web11 db1"
    for expression, words in [
        ("db1,wbe", "named `wbe`"),
        ("not G@os:Debian", "grain `os`"),
        ("", "empty"),
        ("x*", "no host"),
    ]:
        with pytest.raises(UsageError, match=words):
            select(targets, expression)
