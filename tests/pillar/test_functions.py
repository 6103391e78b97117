import json
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


def answers(project, expressions, *words):
    """What each Jinja expression gives, in one render."""
    lines = "".join(f"    - {{{{ ({expression}) | json }}}}\n" for expression in expressions)
    project.write({"states/case.sls": f"a:\n  test.nop:\n  - name: a\n  - answers:\n{lines}"})
    hosts = project.on_hosts("show", "low", "case", *words).hosts
    host = next(iter(hosts.values()))
    assert "return" in host, host["error"]
    return dict(zip(expressions, host["return"][0]["answers"], strict=True))


def test_lookups_matchers_and_the_hosts_condition(project):
    project.env["FROM_OUTSIDE"] = "here"
    expected = {
        "salt.pillar.get('app', {'port': 1, 'list': [1], 'more': 2}, merge=True)": {"port": 80, "list": [2], "more": 2},
        "salt.pillar.get('app:list', [1], merge=True)": [1, 2],
        "[salt.pillar.get('absent'), salt.pillar.get('absent', None)]": ["", None],
        "salt.pillar.obfuscate('app')": {"app": {"port": "<int>", "list": ["<int>"]}},
        "salt.pillar.filter_by({'8*': 'web', 'default': 'other'}, 'app:port')": "web",
        "salt.grains.filter_by({'b': {'a': 1, 'b': 1}, 'L*': {'b': 2}}, 'kernel', {'c': 3}, base='b')": {
            "a": 1,
            "b": 2,
            "c": 3,
        },
        "[salt.config.get('kernel'), salt.config.get('kernel', omit_grains=True)]": ["Linux", "pillar"],
        "salt.config.get('app', merge='recurse')": {"port": 443, "list": [2]},
        "salt.config.option('ap*', wildcard=True)": {"app": {"port": 443}},
        "salt.sdb.get('sdb://outside/FROM_OUTSIDE')": "here",
        "salt.config.get('indirect')": "here",
        "[salt.match.compound('I@app:port:80 and loc*'), salt.match.glob('loc*', 'other')]": [True, False],
        "salt.match.filter_by({'db*': {'a': 1}, 'loc*': {'a': 2}}, merge={'b': 1})": {"a": 2, "b": 1},
        "salt.match.search_by({'web': ['x', 'local'], 'db': ['y']})": ["web"],
        "salt.network.calc_net('10.1.2.3', '255.255.0.0')": "10.1.0.0/16",
        "salt.network.ip_addrs('lo', include_loopback=True, cidr='127.0.0.0/24')": ["127.0.0.1"],
        "salt.network.interface('lo')[0].netmask": "255.0.0.0",
        "salt.dnsutil.parse_hosts(hosts='::1 a b # c')": {"::1": ["a", "b"]},
        "salt.disk.percent('/') is string and salt.disk.inodeusage()['/'].used | int >= 0": True,
        "salt.status.meminfo().MemTotal.value | int // 1024 == grains.mem_total": True,
        "salt.status.cpustats().cpu.idle > 0 and salt.status.uptime().seconds > 0": True,
        "salt.status.netdev().lo.iface": "lo",
        "'1' in salt.status.procs() and salt.status.diskusage('/')['/'].total > 0": True,
        "salt.sys.list_functions('sdb')": ["sdb.get"],
        "salt.sys.doc('pillar.keys')": {
            "pillar.keys": "pillar.keys(key, delimiter=':')\n\nThe keys of the mapping at a path."
        },
        "salt.sys.doc() | length > 200 and salt.sys.state_argspec()['grains.exists'].args": ["name", "delimiter"],
    }
    pillar = ["app={port: 80, list: [2]}", "kernel=pillar", "outside:driver=env", "indirect=sdb://outside/FROM_OUTSIDE"]
    assert answers(project, expected, *(f"--set={word}" for word in pillar), "--option", "app:port=443") == expected


def test_the_mine_answers_from_the_other_hosts(fleet, project):
    first, second = (host.name for host in fleet(2))
    project.write(
        {
            "pillar/top.sls": "base: {'*': [mine]}",
            "pillar/mine.sls": f"""
                mine_functions:
                  {{% if grains.id == '{second}' %}}
                  name: [mine_function: grains.get, id]
                  private: {{mine_function: test.ping, allow_tgt: nobody}}
                  {{% endif %}}
                  test.echo: [hello]
            """,
        }
    )
    expected = {
        "salt.mine.get('*', 'name')": {second: second},
        "salt.mine.get('*', 'private')": {},
        "salt.minion.list().minions": [first, second],
        "salt.mine.get('os:Debian', 'test.echo', 'grain')": {first: "hello", second: "hello"},
        "salt.mine.get('G@os:Windows', 'test.echo', tgt_type='compound')": {},
        "salt.mine.get('*', 'test.echo', exclude_minion=True)": {second: "hello"},
        "salt.mine.get('*', 'test.ping')": {},
    }
    assert answers(project, expected, "-t", first) == expected


@pytest.fixture
def server():
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.send_response(404 if "absent" in self.path else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps([self.path, sent, self.headers["X-Word"]]).encode())

    with HTTPServer(("127.0.0.1", 0), Echo) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_http_query(project, server):
    project.env["no_proxy"] = "127.0.0.1"
    expected = {
        f"salt.http.query('{server}/a', 'POST', {{'b': 1}}, 'c', header_list=['X-Word: d'], decode=True).dict": [
            "/a?b=1",
            "c",
            "d",
        ],
        f"salt.http.query('{server}/absent', 'POST', data='').error": "HTTP 404: Not Found",
        f"salt.http.query('{server}/absent', 'POST', data='', status=True, raise_error=False).status": 404,
    }
    assert answers(project, expected) == expected


@pytest.mark.skipif(not (shutil.which("dig") and shutil.which("dnsmasq")), reason="needs dig and dnsmasq")
def test_dig(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.write({"home/.digrc": f"-p {port} +tries=1\n"})
    records = [
        "--host-record=mail.zone.test,192.0.2.1,2001:db8::1",
        "--cname=www.zone.test,mail.zone.test",
        "--mx-host=zone.test,mail.zone.test,10",
        "--txt-record=zone.test,v=spf1 ip4:192.0.2.0/24 include:other.test -all",
        "--txt-record=other.test,v=spf1 ip6:2001:db8::/32 include:zone.test",
    ]
    expected = {
        "salt.dig.A('www.zone.test', '127.0.0.1')": ["192.0.2.1"],
        "salt.dig.AAAA('mail.zone.test', '127.0.0.1')": ["2001:db8::1"],
        "salt.dig.A('absent.zone.test', '127.0.0.1')": [],
        "salt.dig.CNAME('www.zone.test', '127.0.0.1')": "mail.zone.test.",
        "salt.dig.PTR('192.0.2.1', '127.0.0.1')": ["mail.zone.test."],
        "salt.dig.MX('zone.test', True, '127.0.0.1')": [["10", "192.0.2.1"]],
        "salt.dig.SPF('zone.test', nameserver='127.0.0.1')": ["192.0.2.0/24", "2001:db8::/32"],
    }
    alone = ["--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/test/", "--bind-interfaces"]
    command = ["dnsmasq", *alone, "--listen-address=127.0.0.1", f"--port={port}", *records]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert b"started" in server.stderr.readline()
            assert answers(project, expected) == expected
        finally:
            server.terminate()
    assert project.on_hosts("call", "dig.A", "zone.test", "127.0.0.1").code == 2
