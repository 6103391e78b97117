from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest


@pytest.fixture
def server():
    """Not ready for its first two requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.asked += 1
            self.send_response(200 if running.asked > 2 else 503)
            self.end_headers()
            self.wfile.write(b"version 12")

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked = 0
        Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def test_http(project, server):
    url = f"name: 'http://127.0.0.1:{server.server_port}/'"
    sls = f"""
        early: {{http.query: [{url}, status: 200]}}
        waits: {{http.wait_for_successful_query: [{url}, status: 200, request_interval: 0.01]}}
        text: {{http.query: [{url}, match: 'n \\d+$', match_type: pcre, status: [200, 204], status_type: list]}}
        other text: {{http.query: [{url}, match: version 13]}}
        reacts: {{test.succeed_with_changes: [onchanges: [waits]]}}
    """
    dry = project.apply(sls, "--test")
    assert (dry.code, server.asked, dry.outcomes["reacts"]) == (0, 0, "ok")
    ran = project.apply()
    assert ran.outcomes == {"early": "failed", "waits": "ok", "text": "ok", "other text": "failed", "reacts": "ok"}
    assert "503, not 200" in ran.states["early"]["comment"]


def test_loop_and_release_names(project, scratch):
    count = f"'echo >> {scratch}/n; wc -l < {scratch}/n'"
    ran = project.apply(f"""
        a: {{loop.until: [name: cmd.shell, m_args: [{count}], condition: int(m_ret) > 2, period: 0.01]}}
        b: {{loop.until_no_eval: [name: cmd.shell, args: [{count}], expected: '5', period: 0.01]}}
        never: {{loop.until_no_eval: [name: test.echo, args: [1], expected: 1, compare_operator: gt, timeout: 0]}}
        newer: {{loop.until_no_eval: [name: salt_version.greater_than, args: [Sodium], expected: true, timeout: 0]}}
        same: {{loop.until_no_eval: [name: salt_version.equal, args: [Argon], expected: true, timeout: 0]}}
        unknown: {{loop.until_no_eval: [name: salt_version.less_than, args: [x], expected: false, timeout: 0]}}
    """)
    assert [id_ for id_, outcome in ran.outcomes.items() if outcome != "ok"] == ["never"]
    assert (scratch / "n").read_text() == "\n" * 5
