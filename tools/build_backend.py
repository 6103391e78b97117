"""setuptools, except that an editable install compiles the sources, as pip does for any other install.

Where Python is told to write no bytecode, as in many containers, every command would compile orch anew.
"""

import compileall
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403


def build_editable(*args: Any, **kwargs: Any) -> str:
    for package in ("orchestrator", "thin_runtime"):
        compileall.compile_dir(package, quiet=1)
    return build_meta.build_editable(*args, **kwargs)
