"""The command line that starts a script on a host: through any login shell, and through sudo, doas or su."""

import os
import re
import shlex
from dataclasses import dataclass

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport import login_bash

_PLAIN_WORD = re.compile(r"[\w/.-]+", re.ASCII)
_NEEDS_TERMINAL = re.compile("must have a tty")
_DOAS_WOULD_ASK = re.compile("doas: Auth(entic|oriz)ation required")
_SUDO_WOULD_ASK = re.compile("password is required|authentication is required")
_GIVE_PASSWORD = "give it with --ask-sudo-pass, --sudo-pass-file, ORCH_SUDO_PASSWORD or the inventory's sudo_password"


def _portable_word(word: str) -> str:
    """csh reads `!` inside single quotes, and fish a backslash, so those stand outside them."""
    return word if _PLAIN_WORD.fullmatch(word) else "'" + re.sub(r"['\\!]", lambda it: f"'\\{it[0]}'", word) + "'"


def portable_line(words: list[str]) -> str:
    """One line of printable ASCII that runs `words` alike in sh, csh and fish."""
    line = shlex.join(["exec", *words])
    if not (line.isascii() and line.isprintable()):
        escaped = re.sub(rb"[^ -~]|[%\\']", lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(line))
        words = _sh(f"""eval "$(printf '{escaped.decode()}')\"""")
    return " ".join(map(_portable_word, ["exec", *words]))


def _trying_login_bash(script: str) -> str:
    """The start of a line. It is inside `eval`, so that a shell that has no `&&` goes on to the rest."""
    attempt = f"{login_bash.IS_BASH} && eval {_portable_word(login_bash.if_untouched(script))}; true"
    return f"eval {_portable_word(attempt)}; "


def _sh(script: str) -> list[str]:
    return ["/bin/sh", "-c", script]


def _beside_terminal(words: list[str], typed_line: bool) -> str:
    """Give `words` a controlling terminal from script(1), and leave its three streams as the pipes that they are.

    Data never passes through the terminal, so it stays binary, stderr stays apart, and input can end.
    With `typed_line`, the terminal's first output, a prompt, goes to stderr, and one line of input is typed at it.
    """
    inner = f"exec {shlex.join(words)} <&3 >&4 2>&5 3<&- 4>&- 5>&-"
    script = f"SHELL=/bin/sh script -qec {shlex.quote(inner)} /dev/null"
    if not typed_line:
        return f"exec 3<&0 4>&1 5>&2; {script} </dev/null >/dev/null"
    typist = """{ IFS= read -r l; printf '%s\\n' "$l"; }"""
    reader = "{ dd count=1 >&2 2>/dev/null; s=$(tail -n 1); exit ${s:-127}; }"
    return f"exec 3<&0 4>&1 5>&2; {typist} | {{ {script}; s=$?; echo; echo $s; }} | {reader}"


@dataclass(frozen=True, slots=True)
class Launch:
    """One attempt to start a script. The script prints a marker on each stream first: what came before is noise."""

    target: Target
    script: str
    terminal: bool
    token: str
    or_login_bash: bool = False

    @property
    def method(self) -> str | None:
        return self.target.become_method if self.target.sudo else None

    @property
    def password(self) -> str | None:
        """As in salt-ssh, the login's password serves for sudo. su asks for another user's."""
        given = self.target.sudo_password
        return self.target.passwd if given is None and self.method != "su" else given

    @property
    def may_prompt(self) -> bool:
        """If so, input must wait for the marker, or it would be read as the password."""
        if self.method == "sudo":
            return self.password is not None
        return self.method == "su" or (self.method == "doas" and self.terminal)

    @property
    def must_prompt(self) -> bool:
        return self.method == "doas" and self.terminal

    def marker(self, stream: str) -> bytes:
        return f"{stream}-{self.token}\n".encode()

    def line(self) -> str:
        words = _sh(f"echo stderr-{self.token} >&2; echo stdout-{self.token} || exit; {self.script}")
        if self.method is None:
            first = _trying_login_bash(words[-1]) if self.or_login_bash and self.target.via is None else ""
            return first + portable_line(words)
        if self.terminal:  # the script leaves the terminal, whose end would hang up on the daemons that it starts
            words = _sh(f"setsid {shlex.join(words)}; exit $?")
        words = self._become(words)
        if self.method == "sudo" and not self.terminal:
            return portable_line(words)
        run = _beside_terminal(words, self.must_prompt) if self.terminal else shlex.join(["exec", *words])
        return portable_line(_sh(f"echo become-{self.token} >&2; {run}"))

    def _become(self, words: list[str]) -> list[str]:
        user = self.target.sudo_user or "root"
        if self.method == "sudo":
            # sudo prints `%%` as `%`, so a shell that traces this line does not show the prompt.
            asking = ["-S", "-p", f"%%{self.token}:"] if self.may_prompt else ["-n"]
            return ["sudo", *asking, "-H", "-u", user, "--", *words]
        if self.method == "doas":
            return ["doas", *([] if self.terminal else ["-n"]), "-u", user, "--", *words]
        if self.method == "su":
            return ["su", "-s", "/bin/sh", "-c", portable_line(words), "--", user]
        raise Unreachable(f"`{self.method}` is no way to become another user; use sudo, doas or su")

    def prompts_in(self, noise: bytes) -> int:
        """How often the real prompt shows in what stderr gave before the marker."""
        if self.method == "sudo":
            return len(re.findall(b"(?<!%%)%%%s:" % self.token.encode(), noise))
        # These take no prompt of ours, and translate theirs; but only they can have printed since their marker.
        said = noise.partition(self.marker("become"))[2].decode(errors="replace")
        return int(said.rstrip(" ").endswith((":", "\N{FULLWIDTH COLON}")))

    def answer(self, answered_before: bool) -> bytes:
        """What to type at the prompt. Raises Unreachable."""
        if self.password is None:
            raise Unreachable(f"{self.method} needs a password: {_GIVE_PASSWORD}")
        if answered_before:
            raise Unreachable(f"{self.method} refused the password")
        if "\n" in self.password:  # the rest would be the script's input
            raise Unreachable(f"the password for {self.method} holds a line break")
        return os.fsencode(self.password) + b"\n"

    def wants_terminal(self, said: str) -> bool:
        """Whether an attempt that failed with these words is worth another, with a terminal."""
        if self.method == "doas":
            return not self.terminal and self.password is not None and bool(_DOAS_WOULD_ASK.search(said))
        return self.method == "sudo" and not self.terminal and bool(_NEEDS_TERMINAL.search(said))

    def last_words(self, noise: bytes) -> str:
        text = noise.rpartition(self.marker("become"))[2].decode(errors="replace").replace(f"%{self.token}:", "")
        if self.password and self.may_prompt:
            text = text.replace(self.password, "***")  # a terminal may echo it
        return "; ".join([line.strip() for line in text.splitlines() if line.strip()][-3:])[-500:]

    def why_it_failed(self, said: str, retcode: int) -> str:
        if self.method is None:
            return f"no shell started on the host: {said or f'exit code {retcode}'}"
        if _SUDO_WOULD_ASK.search(said) or _DOAS_WOULD_ASK.search(said):
            return f"{self.method} needs a password: {_GIVE_PASSWORD}"
        if self.terminal and retcode == 127:
            return f"{self.method} needs a terminal, which takes script and setsid (util-linux) on the host: {said}"
        return (
            f"could not become {self.target.sudo_user or 'root'} with {self.method}: {said or f'exit code {retcode}'}"
        )
