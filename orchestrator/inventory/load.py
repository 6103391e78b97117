"""Reads an inventory, and tells its form by its content."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.inventory import ansible, roster
from orchestrator.inventory.draft import Draft
from orchestrator.inventory.lines import read_lines
from orchestrator.inventory.names import split_list
from orchestrator.inventory.source import Source, parse_yaml, read_text, render_yaml
from orchestrator.inventory.target import Target

_PROGRAM_SECONDS = 300
_NOT_INVENTORIES = (".md", ".rst", ".bak", ".orig", ".retry", ".cfg", ".swp", ".pyc", ".rpmnew", ".dpkg-old", "~")
_FIRST_LINE = re.compile(r"^[ \t]*([^\s#;].*)", re.MULTILINE)
_YAML_START = re.compile(r"""---|%YAML|```|\{|- |\[\s*["']|[^\s=#]+(?<!:)[ \t]*:(\s|$)""")


def load_inventory(*sources: str | os.PathLike[str]) -> tuple[Target, ...]:
    """Each source is a file, a folder of them, a program, or names with commas between. Raises UsageError."""
    return load_into(Draft(), *sources)


def load_into(draft: Draft, *sources: str | os.PathLike[str]) -> tuple[Target, ...]:
    named = [os.fspath(source) for source in sources]
    try:
        for source in named:
            if "," in source and not os.path.exists(source):
                read_lines("--inventory", "\n".join(split_list(source)), draft)
            else:
                _read_path(Path(source).expanduser(), draft)
        return draft.targets()
    except ValueError as error:
        raise UsageError(f"{', '.join(named)}: {error}") from None


def _read_path(path: Path, draft: Draft) -> None:
    if not path.exists():
        advice = f"; for a host of that name, write `-i {path},`" if path.name == str(path) else ""
        raise UsageError(f"there is no inventory {path}{advice}")
    for file in _files_in(path) if path.is_dir() else [path]:
        _read_file(file, draft)
    ansible.read_variable_folders(path if path.is_dir() else path.parent, draft)


def _files_in(folder: Path) -> Sequence[Path]:
    files: list[Path] = []
    for path in sorted(folder.iterdir()):
        hidden = path.name.startswith((".", "README", "__")) or path.name.endswith(_NOT_INVENTORIES)
        if not hidden and path.name not in ("group_vars", "host_vars"):
            files += _files_in(path) if path.is_dir() and not path.is_symlink() else [path]
    return files


def _is_program(path: Path) -> bool:
    """The mode alone does not tell: on some file systems every file is executable."""
    if not (path.is_file() and os.access(path, os.X_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4).startswith((b"#!/", b"#! /", b"\x7fELF"))


def _read_file(path: Path, draft: Draft) -> None:
    if _is_program(path):
        return _read_program(path, draft)
    text = read_text(path)
    if text.startswith(("#!/", "#! /")):
        raise UsageError(f"{path}:1: this is a program, but it is not executable; run `chmod +x {path}`")
    first = _FIRST_LINE.search(text)
    if not first or not _YAML_START.match(first[1]):
        return read_lines(str(path), text, draft)
    templated = text.startswith("#!") or any(mark in text for mark in ("{%", "{{", "{#"))
    if templated and not re.search(r"\b(ansible_\w+|children|vars):", text):
        return _read_data(render_yaml(path, draft.options), draft)
    return _read_data(parse_yaml(str(path), text), draft)


def _read_data(source: Source, draft: Draft) -> None:
    data = source.data
    if not isinstance(data, dict):
        roster.read_roster(source, data, draft)
    elif "plugin" in data and isinstance(data["plugin"], str):
        raise source.error(
            ("plugin",), "orch runs no Ansible plug-in; use a program that runs `ansible-inventory --list`"
        )
    elif any(key in data and not _is_roster_entry(data[key]) for key in roster.SECTIONS):
        roster.read_ours(source, draft)
    elif "all" in data or "_meta" in data or any(map(_is_ansible_group, data.values())):
        ansible.read_groups(source, draft)
    else:
        roster.read_roster(source, data, draft)


def _is_roster_entry(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and isinstance(value.get("host"), str))


def _is_ansible_group(value: object) -> bool:
    if isinstance(value, dict):
        return any(part in value and not isinstance(value[part], str) for part in ansible.PARTS)
    return isinstance(value, list)


def _printed(path: Path, *words: str) -> Source:
    import json
    import subprocess

    try:
        command = [str(path.absolute()), *words]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROGRAM_SECONDS)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-2000:]
            raise UsageError(f"`{path} {' '.join(words)}` exited with {done.returncode}: {said}")
        data = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise UsageError(f"{path} gave no inventory within {_PROGRAM_SECONDS} s") from None
    except OSError as error:
        raise UsageError(f"{path} could not be started: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} did not print JSON: {error}") from None
    if not isinstance(data, dict):
        raise UsageError(f"{path} must print a JSON object")
    return Source(f"the output of {path}", data, lambda _: None)


def _read_program(path: Path, draft: Draft) -> None:
    known = set(draft.hosts)
    source = _printed(path, "--list")
    ansible.read_groups(source, draft)
    if "_meta" not in source.data:  # the older protocol
        variables = {name: _printed(path, "--host", name).data for name in draft.hosts if name not in known}
        ansible.read_groups(Source(source.file, {"_meta": {"hostvars": variables}}, source.line_of), draft)
