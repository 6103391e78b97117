"""Lets the bash that sshd has started run a command itself, which spares the host two more shells.

That is done only where the command cannot tell it from a new bash: the command asks nothing about its shell, and the
login's rc files have defined no function and changed no option. In every other case the line goes on to /bin/sh.
"""

import re
import shlex

# Variables, some of which are the login's or name its process; text that is read later; and ending processes by name.
_COULD_TELL = re.compile(r"\$(?!\()|\b(?:eval|source|set|declare|typeset|compgen|alias)\b|(?<![\w./])\.\s|kill")
_DEFAULT_SHOPTS = (
    "checkwinsize|cmdhist|complete_fullquote|extquote|force_fignore|globasciiranges|globskipdots|hostcomplete|"
    "interactive_comments|patsub_replacement|progcomp|promptvars|sourcepath"
)
_IS_UNTOUCHED = (
    '[ "$SHELLOPTS" = braceexpand:hashall:interactive-comments ] && [ "${#IFS}$BASH_ENV$CDPATH$GLOBIGNORE" = 3 ] && '
    "! compgen -A function >/dev/null && for orch_b in ${BASHOPTS//:/ }; do "
    f'case $orch_b in {_DEFAULT_SHOPTS}) ;; *) orch_b=; break;; esac; done && [ "$orch_b" ]'
)
IS_BASH = 'test "$SHELL" -ef /bin/bash && shopt -q cmdhist'  # in any shell; an rc file of another may set SHELL


def suits(command: str) -> bool:
    return not _COULD_TELL.search(command)


def if_untouched(script: str) -> str:
    """For bash: run `script` here and exit, or do nothing."""
    return f"if {_IS_UNTOUCHED}; then trap - EXIT ERR DEBUG RETURN; {script}; exit; fi"


def here_or_else(command: str, script: str) -> str:
    """POSIX shell that runs `command` if it finds itself inside `if_untouched`, and otherwise `script`."""
    return f'[ -z "$orch_b" ] || {{ eval -- {shlex.quote(command)}; exit; }}; {script}'
