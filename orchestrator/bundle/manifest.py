"""What a bundle says of itself. docs/bundle-format.md describes every field."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any

from orchestrator.report.shapes import field_of

FORMAT = 1
PRIVATE = "private.tar.gz"
NAME = re.compile(r"[A-Za-z0-9][\w.+!-]{0,199}", re.ASCII)
_MEMBER = re.compile(rf"(blobs/|controller/)?{NAME.pattern}", re.ASCII)
_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the list of contents. `sha256` is of the plain content; `purl` names a package."""

    kind: str
    name: str
    size: int
    sha256: str
    purl: str = ""


@dataclass(frozen=True, slots=True)
class Member:
    """One file of the archive, as it is stored."""

    name: str
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class Manifest:
    """`blobs` are the hashes of all large content that an apply needs. Those that no member holds are the base's."""

    name: str
    created: float
    orch: str
    commit: str = ""
    base: str = ""
    recipients: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    site_provides: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    blobs: tuple[str, ...] = ()
    controller: dict[str, str] = field(default_factory=dict)
    contents: tuple[Entry, ...] = ()
    members: tuple[Member, ...] = ()

    def member_name(self, plain: str) -> str:
        return f"{plain}.age" if self.recipients else plain

    def blob_name(self, digest: str) -> str:
        return self.member_name(f"blobs/{digest}")

    @property
    def left_out(self) -> set[str]:
        carried = {member.name for member in self.members}
        return {digest for digest in self.blobs if self.blob_name(digest) not in carried}

    def encoded(self) -> bytes:
        """A line for each item of a list, so that grep and diff work on it."""

        def laid_out(value: Any) -> str:
            rows = ",".join(f"\n  {json.dumps(item)}" for item in value) if isinstance(value, tuple) else None
            return json.dumps(value) if rows is None else f"[{rows}]"

        fields = {"format": FORMAT, **asdict(self)}
        return ("{" + ",".join(f'\n"{key}": {laid_out(value)}' for key, value in fields.items()) + "\n}\n").encode()


def decoded(text: bytes) -> Manifest:
    """Raises ValueError."""
    data = json.loads(text)
    if field_of(data, "format", int) != FORMAT:
        raise ValueError(f"it has format {data['format']}, and this orch reads format {FORMAT}")
    lists = ("recipients", "platforms", "site_provides", "unresolved", "blobs")
    texts: dict[str, Any] = {key: tuple(map(str, field_of(data, key, list))) for key in lists}
    texts.update({key: field_of(data, key, str) for key in ("name", "orch", "commit", "base")})
    manifest = Manifest(
        created=field_of(data, "created", float),
        controller={key: str(value) for key, value in field_of(data, "controller", dict).items()},
        contents=tuple(
            Entry(field_of(row, "kind", str), *_measured(row), field_of(row, "purl", str))
            for row in field_of(data, "contents", list)
        ),
        members=tuple(Member(*_measured(row)) for row in field_of(data, "members", list)),
        **texts,
    )
    _check(manifest)
    return manifest


def _measured(row: Any) -> tuple[str, int, str]:
    if not 0 <= field_of(row, "size", int) < 1 << 60:
        raise ValueError("a size is out of range")
    return field_of(row, "name", str), row["size"], field_of(row, "sha256", str)


def _check(manifest: Manifest) -> None:
    """Names and hashes become paths at the site."""
    names = [member.name for member in manifest.members]
    if len(set(names)) < len(names):
        raise ValueError("it lists a member twice")
    if manifest.member_name(PRIVATE) not in names:
        raise ValueError(f"it lacks {PRIVATE}")
    if not (NAME.fullmatch(manifest.name) and all(map(_MEMBER.fullmatch, names))):
        raise ValueError("it has a name that is not allowed")
    if not all(map(_DIGEST.fullmatch, manifest.blobs)) or not 0 <= manifest.created < 1e11:
        raise ValueError("it has a hash or a time that is not valid")
