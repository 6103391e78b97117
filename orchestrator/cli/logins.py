"""The options for logging in and becoming another user, and the questions that go with them."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from orchestrator.cli.parsing import Parser
from orchestrator.cli.rollout import seconds
from orchestrator.errors import Unreachable, UsageError
from orchestrator.transport.link import LoginSettings

if TYPE_CHECKING:
    from orchestrator.cli.hosts import Hosts


class _Secret(NamedTuple):
    """It is asked for with --ask-WORD, or read from --WORD-file or from `variable`."""

    word: str
    variable: str
    what: str


_LOGIN = _Secret("pass", "ORCH_PASSWORD", "the SSH password")
_SUDO = _Secret("sudo-pass", "ORCH_SUDO_PASSWORD", "the password for sudo, doas or su")
_JUMP = _Secret("jump-pass", "ORCH_JUMP_PASSWORD", "the bastions' password")
_PHRASE = _Secret("passphrase", "ORCH_PASSPHRASE", "the keys' passphrase")


def add_login_options(parser: Parser) -> None:
    add = parser.add_argument_group("logins").add_argument
    short_o = [] if "-o" in parser._option_string_actions else ["-o"]
    add("-F", "--ssh-config", metavar="FILE", help="read only this SSH configuration")
    add(*short_o, "--ssh-option", action="append", default=[], metavar="KEY=VALUE", help="as ssh -o; repeatable")
    add("-J", "--jump", metavar="[USER@]HOST[:PORT],...", help="go through these bastions")
    add("--key", action="append", default=[], metavar="FILE", help="a private key to offer first; repeatable")
    add("--accept-new-host-keys", action="store_true", help="trust and record unknown keys; never changed ones")
    add("--connect-timeout", type=seconds, metavar="SECONDS", help="limit until the host's shell runs (30; 0 is none)")
    add("--sudo-user", metavar="USER", help="become this user")
    add("--become-method", choices=("sudo", "doas", "su"), help="become root, or --sudo-user, in this way")
    for secret in (_LOGIN, _SUDO, _JUMP, _PHRASE):
        add(f"--ask-{secret.word}", action="store_true", help=f"ask for {secret.what}")
        add(f"--{secret.word}-file", metavar="FILE", help=f"read it from a file (or set {secret.variable})")
    add("-v", "--verbose", action="count", default=0, help="log settings, keys and commands; -vv for more")


def logins_from(
    arguments: Namespace, hosts: "Hosts", ask: bool = True, here: bool = True
) -> tuple["Hosts", LoginSettings]:
    """The hosts come back with the passwords and keys that the options name.

    With `ask`, a person at a terminal is asked about new host keys and encrypted keys.
    Unless the logins are made from `here`, the keys and known hosts are another machine's, and nothing is asked.
    """
    passphrase = _given(_PHRASE, arguments)
    settings = LoginSettings(
        connect_timeout=arguments.connect_timeout,
        accept_new_host_keys=arguments.accept_new_host_keys,
        config_file=arguments.ssh_config,
        ssh_options=(*([f"ProxyJump={arguments.jump}"] if arguments.jump else ()), *arguments.ssh_option),
        keys=tuple(arguments.key),
        verbosity=arguments.verbose,
        jump_password=_given(_JUMP, arguments),
        passphrases=(passphrase,) if passphrase else (),
    )
    _check(settings if here else replace(settings, keys=(), config_file=None))
    hosts = _with_privileges(arguments, hosts)
    over_ssh = [target for target in hosts.chosen if target.via is None]
    if ask and here and over_ssh and not getattr(arguments, "cron", False) and _at_terminal():
        from orchestrator.transport.ssh.questions import with_answers

        settings = with_answers(settings, over_ssh, _Terminal())
    return hosts, settings


def _check(settings: LoginSettings) -> None:
    named = [*settings.keys, *([] if settings.config_file in (None, "none") else [str(settings.config_file)])]
    for path in named:
        if not os.path.exists(os.path.expanduser(path)):
            raise UsageError(f"{path}: no such file")
    if settings.ssh_options:
        from orchestrator.transport.ssh.keywords import check_option

        try:
            for option in settings.ssh_options:
                check_option(option)
        except Unreachable as error:
            raise UsageError(str(error)) from None


def _with_privileges(arguments: Namespace, hosts: "Hosts") -> "Hosts":
    given = {
        "passwd": _given(_LOGIN, arguments),
        "sudo_password": _given(_SUDO, arguments),
        "sudo_user": arguments.sudo_user,
        "become_method": arguments.become_method,
        "sudo": True if arguments.sudo_user or arguments.become_method else None,
    }
    if not (given := {key: value for key, value in given.items() if value is not None}):
        return hosts
    inventory = tuple(replace(target, **given) for target in hosts.inventory)
    return replace(hosts, inventory=inventory, chosen=tuple(replace(target, **given) for target in hosts.chosen))


def passphrase_of(arguments: Namespace, path: str) -> str:
    """For a key that is not for logging in: from where the login keys' passphrase comes, or else from the terminal."""
    return _given(_PHRASE, arguments) or _ask_unseen(f"Enter the passphrase of {path}: ", path)


def _given(secret: _Secret, arguments: Namespace) -> str | None:
    name = secret.word.replace("-", "_")
    return _read(secret, getattr(arguments, f"ask_{name}"), getattr(arguments, f"{name}_file"))


@cache
def _read(secret: _Secret, ask: bool, path: str | None) -> str | None:
    inherited = os.environ.pop(secret.variable, None)  # so that no command on this machine inherits it
    if ask:
        return _ask_unseen(f"Enter {secret.what}: ", f"--ask-{secret.word}")
    if path is None:
        return inherited or None
    try:
        with open(os.path.expanduser(path), errors="surrogateescape") as file:
            return file.readline(4096).rstrip("\n")
    except OSError as error:
        raise UsageError(f"--{secret.word}-file {path}: {error.strerror}") from None


def _at_terminal() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(2) == os.getpgrp()
    return False


def _ask_unseen(prompt: str, asker: str) -> str:
    from getpass import getpass

    try:
        open("/dev/tty").close()  # or getpass would read, and show, standard input
        return getpass(prompt)
    except OSError:
        raise UsageError(f"{asker} needs a terminal; use a file or a variable") from None
    except EOFError:
        raise UsageError(f"{asker} got no answer") from None


class _Terminal:
    def passphrase(self, path: str, again: bool) -> str:
        return _ask_unseen(f"{'Wrong. ' * again}Passphrase for {path} (Enter to do without): ", "the encrypted key")

    def trusts(self, keys: Sequence[tuple[str, str]]) -> bool:
        width = max(len(name) for name, _ in keys)
        rows = "".join(f"  {name:{width}}  {fingerprint}\n" for name, fingerprint in keys)
        these = "this key" if len(keys) == 1 else f"these {len(keys)} keys"
        print(f"New host keys:\n{rows}Trust {these}? (yes/no) ", end="", file=sys.stderr, flush=True)
        with open("/dev/tty") as terminal:
            return terminal.readline().strip().lower() in ("y", "yes")
