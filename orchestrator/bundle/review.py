"""A bundle as those who review it see it: a summary, what differs from another, and a CycloneDX list."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime, timezone
from typing import Any
from urllib.parse import unquote
from uuid import NAMESPACE_URL, uuid5

from orchestrator.bundle.container import Bundle
from orchestrator.bundle.manifest import Entry, Manifest


def when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def amount(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024 or unit == "GiB":
            break
        size /= 1024
    return f"{size:.0f} {unit}" if unit == "B" else f"{size:.1f} {unit}"


def summary(bundle: Bundle) -> dict[str, Any]:
    manifest = bundle.manifest
    return {
        "files": bundle.file.files,
        "size": bundle.file.size,
        "id": bundle.id,
        "name": manifest.name,
        "created": when(manifest.created),
        "orch": manifest.orch,
        "commit": manifest.commit or None,
        "signer": {**asdict(bundle.signer), "trusted": bundle.signer.principal is not None},
        "recipients": manifest.recipients,
        "base": manifest.base or None,
        "left_out": len(manifest.left_out),
        "platforms": manifest.platforms,
        "site_provides": manifest.site_provides,
        "controller": {key: value for key, value in manifest.controller.items() if key != "start"} or None,
        "unresolved": manifest.unresolved,
    }


def summary_lines(bundle: Bundle) -> list[str]:
    manifest, signer, files = bundle.manifest, bundle.signer, bundle.file.files
    counts = Counter(entry.kind for entry in manifest.contents if entry.kind != "private")
    rows = {
        "bundle": f"{manifest.name} {bundle.id}, made {when(manifest.created)} by orch {manifest.orch}",
        "file": f"{bundle.file.path}, {amount(bundle.file.size)}" + f" in {len(files)} parts" * (len(files) > 1),
        "commit": manifest.commit,
        "signer": ", ".join(filter(None, [signer.principal, signer.key])),
        "encrypted": f"to {len(manifest.recipients)} key(s)" if manifest.recipients else "no",
        "base": manifest.base and f"{manifest.base}, which has the {len(manifest.left_out)} file(s) left out",
        "platforms": ", ".join(manifest.platforms),
        "site has": " ".join(manifest.site_provides),
        "controller": manifest.controller
        and f"Python {manifest.controller.get('python')} on {manifest.controller.get('platform')}",
        "contents": ", ".join(f"{count} {kind}" for kind, count in counts.items()),
    }
    return [f"{label:11}{value}" for label, value in rows.items() if value]


def _identity(entry: Entry) -> tuple[str, str]:
    """A package stays the same thing when its version changes."""
    name, _, rest = entry.purl.partition("@")
    return entry.kind, f"{name}?{rest.partition('?')[2]}" if name else entry.name


def differences(old: Manifest, new: Manifest) -> dict[str, list[dict[str, Any]]]:
    gone, come = set(old.contents) - set(new.contents), set(new.contents) - set(old.contents)
    before = {_identity(entry): entry for entry in old.contents if entry in gone}
    found: dict[str, list[dict[str, Any]]] = {"added": [], "changed": []}
    for entry in filter(come.__contains__, new.contents):
        if earlier := before.pop(_identity(entry), None):
            gone.discard(earlier)
        found["changed" if earlier else "added"].append(
            {**asdict(entry), **({"was": asdict(earlier)} if earlier else {})}
        )
    return {**found, "removed": [asdict(entry) for entry in old.contents if entry in gone]}


def cyclonedx(bundle: Bundle) -> dict[str, Any]:
    """Packages, and the other downloads as files."""
    manifest = bundle.manifest
    listed = [entry for entry in manifest.contents if entry.purl or entry.kind == "url" or entry.name.endswith("#pack")]
    own = {"type": "application", "name": manifest.name, "version": manifest.commit or bundle.id}
    tool = {"type": "application", "name": "orch", "version": manifest.orch}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "serialNumber": uuid5(NAMESPACE_URL, f"orch-bundle:{bundle.id}").urn,
        "version": 1,
        "metadata": {"timestamp": when(manifest.created), "tools": {"components": [tool]}, "component": own},
        "components": list({(entry.purl or entry.name, entry.sha256): _component(entry) for entry in listed}.values()),
    }


def _component(entry: Entry) -> dict[str, Any]:
    hashes = [{"alg": "SHA-256", "content": entry.sha256}]
    if not entry.purl:
        return {"type": "file", "name": entry.name, "hashes": hashes}
    name, _, version = entry.purl.partition("?")[0].rpartition("/")[2].partition("@")
    return {"type": "library", "name": unquote(name), "version": unquote(version), "purl": entry.purl, "hashes": hashes}
