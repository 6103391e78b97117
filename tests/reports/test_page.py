"""The HTML page, in a real browser that is driven over its debugging pipe."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.runs import applied, hostile_outcomes, state

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


class Browser:
    def __init__(self, folder):
        options = "--headless --no-sandbox --disable-gpu --disable-background-networking --remote-debugging-pipe"
        offline = "--host-resolver-rules='MAP * ~NOTFOUND'"
        self.process = subprocess.Popen(
            f"exec chromium {options} {offline} --user-data-dir={folder} 3<&0 4>&1 </dev/null >/dev/null 2>&1",
            shell=True,
            env={**os.environ, "HOME": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.events, self._session = [], {}
        target = self.ask("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.ask("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.ask(f"{domain}.enable")

    def _read(self):
        message = b""
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "the browser has ended"
            message += byte
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self._read()):
            pass
        return answer["result"]

    def open(self, path):
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._read()

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def run(self, script):
        answer = self.ask("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")

    def click(self, selector):
        self.run(f"document.querySelector({selector!r}).click()")

    def type(self, selector, text):
        self.run(f"document.querySelector({selector!r}).focus()")
        self.ask("Input.insertText", text=text)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("browser"))
    yield browser
    browser.process.stdin.close()
    browser.process.terminate()
    browser.process.wait()


def test_the_page_filters_and_shows_diffs_and_the_slowest_states(browser, report, tmp_path):
    edit = state("conf", changes={"diff": "@@ -1 +1 @@\n-old\n+new\n"})
    outcomes = [applied(f"web{n}", state("pkg", duration_ms=n), edit) for n in range(150)]
    report(
        [*outcomes, applied("db", state("pkg"), state("start", False, comment="no unit"))],
        html=str(tmp_path / "p.html"),
    )
    browser.open(tmp_path / "p.html")
    assert browser.texts("#trouble td") == ["failed", "db", "start (test.nop): no unit"]
    assert browser.texts("#slowest tbody tr:first-child td")[:4] == ["pkg", "test.nop", "149 ms", "web149"]
    assert len(browser.texts("#matrix tbody tr")) == 100
    browser.click("#paging button")
    assert len(browser.texts("#matrix tbody tr")) == 51
    browser.click("#matrix td .c")
    assert (browser.texts("#details .removed"), browser.texts("#details .added")) == (["-old"], ["+new"])
    browser.click("#hide-quiet")
    assert sorted(browser.texts("#matrix thead span")) == ["conf", "start"]
    browser.click("#statuses .failed")
    assert browser.texts("#matrix tbody th") == ["db"]
    browser.click("#statuses .failed")
    browser.type("#host-filter", "web149")
    browser.type("#state-filter", "sta")
    assert (browser.texts("#matrix tbody th"), browser.texts("#matrix thead span")) == (["web149"], [])


def test_hosts_text_stays_text_and_nothing_is_loaded(browser, report, tmp_path):
    report(hostile_outcomes(), html=str(tmp_path / "p.html"))
    browser.open(tmp_path / "p.html")
    for row in (1, 2, 3):
        browser.click(f"#matrix tbody tr:nth-child({row}) .link")
        assert "<img src=x onerror=" in browser.texts("#details pre")[0]
    assert (browser.run("document.title"), browser.texts("img")) == ("orch apply", [])
    assert browser.heard("Runtime.exceptionThrown") == browser.heard("Log.entryAdded") == []
    assert len(browser.heard("Network.requestWillBeSent")) == 1
