"""What a command says, and exits with, when it ends without a report."""

import re
import signal
import sys
import traceback

from orchestrator.errors import TreeError, UsageError
from orchestrator.report import exit_codes


def reported(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return exit_codes.exit_code((), signal.SIGINT)
    if isinstance(error, BrokenPipeError):
        return exit_codes.exit_code((), signal.SIGPIPE)
    if isinstance(error, UsageError | TreeError):
        print("orch:", re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", str(error)), file=sys.stderr)
        return exit_codes.USAGE if isinstance(error, UsageError) else exit_codes.INVALID
    traceback.print_exception(error)
    print("orch: this is a bug in orch; please report it with the lines above", file=sys.stderr)
    return exit_codes.BUG
