"""salt-ssh's options. optparse reads them, as it does there: prefixes, `-iw`, and options after the function."""

import optparse
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from orchestrator import __version__
from orchestrator.errors import UsageError

USAGE = "orch salt-ssh [OPTION...] TARGET FUNCTION [ARG|KEY=VALUE]..."
_NO_EFFECT = "accepted, with no effect"
_REFUSED = "refused"


class Option(NamedTuple):
    """`setting` is its name in a Saltfile and in the master's configuration. Without `value` it is a switch."""

    flags: str
    setting: str
    value: str
    help: str


OPTIONS = (
    Option("-c --config-dir", "config_dir", "DIR", "the folder of `master` and `roster` (/etc/salt)"),
    Option("--saltfile", "saltfile", "FILE", "default: ./Saltfile, then ~/.salt/Saltfile"),
    Option("--roster", "roster", "KIND", "flat, ansible or sshconfig"),
    Option("--roster-file", "roster_file", "FILE", "default: `roster` in the configuration's folder"),
    Option("-H --hosts", "list_hosts", "", "list the roster's hosts"),
    Option("-L --list", "list", "", "the target is a list of names"),
    Option("-E --pcre", "pcre", "", "the target is a regular expression"),
    Option("-N --nodegroup", "nodegroup", "", "the target is a nodegroup"),
    Option("-G --grain", "grain", "", "the target is KEY:GLOB, on the roster's grains"),
    Option("-P --grain-pcre", "grain_pcre", "", "the target is KEY:REGEX, on the roster's grains"),
    Option("--delimiter", "delimiter", "TEXT", "between the keys of -G and -P (:)"),
    Option("-r --raw --raw-shell", "raw_shell", "", "run a shell command in place of a function"),
    Option("--no-parse", "no_parse", "KEY,...", "keep the values of these arguments as text"),
    Option("--max-procs", "ssh_max_procs", "N", "hosts at once (25)"),
    Option("--user", "ssh_user", "USER", "the user to log in as, unless the roster names one (root)"),
    Option("--priv", "ssh_priv", "FILE", "the private key, unless the roster names one"),
    Option("--priv-passwd", "ssh_priv_passwd", "TEXT", "that key's passphrase"),
    Option("--passwd", "ssh_passwd", "TEXT", "the login password; ORCH_PASSWORD keeps it out of the process list"),
    Option("--askpass", "ssh_askpass", "", "ask for the login password"),
    Option("--sudo", "ssh_sudo", "", "become root, unless the roster says otherwise"),
    Option("--identities-only", "ssh_identities_only", "", "offer no key but the named one"),
    Option("-i --ignore-host-keys", "ignore_host_keys", "", "StrictHostKeyChecking=no"),
    Option("--no-host-keys", "no_host_keys", "", "neither check nor record host keys"),
    Option("--ssh-option", "ssh_options", "KEY=VALUE", "as ssh -o; repeatable"),
    Option("--disable-keepalive", "ssh_keepalive", "", "send no keepalives"),
    Option("--keepalive-interval", "ssh_keepalive_interval", "SECONDS", "ServerAliveInterval"),
    Option("--keepalive-count-max", "ssh_keepalive_count_max", "N", "ServerAliveCountMax"),
    Option("--out --output", "output", "FORMAT", "highstate, nested, json, yaml, txt, raw, pprint or quiet"),
    Option("--out-indent --output-indent", "output_indent", "N", "for json, yaml and pprint; below 0 is one line"),
    Option("--out-file --output-file", "output_file", "FILE", "write the output there"),
    Option("--out-file-append --output-file-append", "output_file_append", "", "keep what that file holds"),
    Option("-s --static", "static", "", "print one document, when all hosts are done"),
    Option("--state-output --state_output", "state_output", "MANNER", "full, terse, mixed, changes or filter [_id]"),
    Option("--state-verbose --state_verbose", "state_verbose", "BOOL", "False hides the states that changed nothing"),
    Option("--no-color --no-colour", "no_color", "", "no colours"),
    Option("--force-color --force-colour", "force_color", "", "colours, even in a pipe"),
    Option("-v --verbose", "verbose", "", "first print the job's ID"),
    Option("--jid", "jid", "ID", "the ID that -v prints (the run's, as in `orch runs`)"),
    Option("-l --log-level", "log_level", "LEVEL", "info and debug log the logins; error and quiet hide warnings"),
    Option("--show-secrets", "show_secrets", "", "do not mask secrets"),
    Option("--accept-new-host-keys", "accept_new_host_keys", "", "trust and record unknown keys; never changed ones"),
    Option("--python", "ssh_python", "PATH", "the hosts' Python, unless the roster names one"),
    Option("--no-history", "no_history", "", "do not store this run"),
    Option("--log-file", "ssh_log_file", "FILE", _NO_EFFECT),
    Option("--log-file-level", "log_level_logfile", "LEVEL", _NO_EFFECT),
    Option("--hard-crash", "hard_crash", "", _NO_EFFECT),
    Option("--refresh --refresh-cache", "refresh_cache", "", _NO_EFFECT),
    Option("--extra-filerefs", "extra_filerefs", "FILES", _NO_EFFECT),
    Option("--min-extra-modules", "min_extra_mods", "MODULES", _NO_EFFECT),
    Option("--thin-extra-modules", "thin_extra_mods", "MODULES", _NO_EFFECT),
    Option("--thin-exclude-saltexts", "thin_exclude_saltexts", "", _NO_EFFECT),
    Option("-w --wipe", "ssh_wipe", "", _NO_EFFECT),
    Option("-W --rand-thin-dir", "rand_thin_dir", "", _NO_EFFECT),
    Option("-t --regen-thin --thin", "regen_thin", "", _NO_EFFECT),
    Option("--relenv", "relenv", "", _NO_EFFECT),
    Option("--python2-bin", "python2_bin", "PATH", _NO_EFFECT),
    Option("--python3-bin", "python3_bin", "PATH", _NO_EFFECT),
    Option("--pre-flight", "ssh_run_pre_flight", "", _NO_EFFECT),
    Option("--scan-ports", "ssh_scan_ports", "PORTS", _NO_EFFECT),
    Option("--scan-timeout", "ssh_scan_timeout", "SECONDS", _NO_EFFECT),
    Option("-R --range", "range", "", _REFUSED),
    Option("--key-deploy", "ssh_key_deploy", "", _REFUSED),
    Option("--update-roster", "ssh_update_roster", "", _REFUSED),
    Option("--remote-port-forwards", "ssh_remote_port_forwards", "PORTS", _REFUSED),
)
FLAGS = {option.setting: next(flag for flag in option.flags.split() if flag[1] == "-") for option in OPTIONS}
_ACTIONS = {"ssh_options": "append", "ssh_keepalive": "store_false"}


class _Parser(optparse.OptionParser):
    def error(self, msg: str) -> NoReturn:
        raise UsageError(f"{msg}; see `orch salt-ssh --help`")


def read_command_line(words: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The settings that were typed, and the other words. Raises UsageError."""
    parser = _Parser(USAGE, formatter=optparse.IndentedHelpFormatter(max_help_position=40, width=120))
    parser.version = f"orch {__version__}"
    parser.add_option("-V", "--version", "--versions-report", action="version", help="print orch's version")
    for option in OPTIONS:
        action = _ACTIONS.get(option.setting, "store" if option.value else "store_true")
        parser.add_option(
            *option.flags.split(), dest=option.setting, action=action, metavar=option.value or None, help=option.help
        )
    values, rest = parser.parse_args(list(words))
    return {name: value for name, value in vars(values).items() if value is not None}, rest
