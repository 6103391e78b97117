"""Runs orch at a terminal of its own, and types at it."""

import fcntl
import os
import select
import termios


class Terminal:
    def __init__(self, project, *words):
        self._ours, theirs = os.openpty()
        project.env.update(TERM="dumb", NO_COLOR="1")
        self.process = project.start(
            *words,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self.shown = ""
        self._seen = 0

    def _read(self):
        assert select.select([self._ours], [], [], 90)[0], f"nothing more was shown: {self.shown}"
        try:
            data = os.read(self._ours, 65536)
        except OSError:
            data = b""
        self.shown += data.decode(errors="replace")
        return data

    def expect(self, text):
        """Wait until `text` is shown, and give what came between it and the last such text."""
        while (at := self.shown.find(text, self._seen)) < 0:
            assert self._read(), f"`{text}` was never shown: {self.shown}"
        between, self._seen = self.shown[self._seen : at], at + len(text)
        return between

    def type(self, text):
        os.write(self._ours, text.encode())

    def answer(self, prompt, line):
        before = self.expect(prompt)
        self.type(f"{line}\n")
        return before

    def finish(self):
        while self._read():
            pass
        os.close(self._ours)
        return self.process.wait()
