"""Python requirements (PEP 508), and versions (PEP 440), as far as needed to tell that one is met without pip."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

_NAMED = r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@.*|\(?([<>=!~][^;)]*)\)?)?\s*(?:;.*)?"
_VERSION = (
    r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?"
    r"(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+.*)?"
)
_ORDERS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Requirement:
    """`name` is empty for a path or an address that does not say which project it is."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        is_file = self.text.endswith((".whl", ".tar.gz", ".zip")) and "@" not in self.text
        named = None if is_file else re.fullmatch(_NAMED, self.text)
        egg = re.search(r"[#&]egg=([\w.-]+)", self.text)
        wheel = re.search(r"(?:^|/)([\w.]+)-([\w.!+]+)-[^/]*\.whl$", self.text)
        found = named or egg or wheel
        self.name = canonical(found.group(1)) if found else ""
        self.conditions = (named.group(2) or "") if named else f"=={wheel.group(2)}" if wheel else ""

    def is_met(self, installed: "Mapping[str, str]") -> bool:
        conditions = filter(None, "".join(self.conditions.split()).split(","))
        return self.name in installed and all(_meets(installed[self.name], each) for each in conditions)


def _key(version: str) -> "tuple[Any, ...] | None":
    match = re.fullmatch(_VERSION, version.lower())
    if match is None:
        return None
    epoch, release, stage, number, dash_post, post, dev = match.groups()
    post = dash_post or post
    numbers = [int(part) for part in release.split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    if stage:
        before = ({"a": 0, "b": 1}.get(stage[0], 2), int(number or 0))
    else:
        before = (-1, 0) if dev is not None and post is None else (3, 0)
    return int(epoch or 0), numbers, before, -1 if post is None else int(post or 0), (dev is None, int(dev or 0))


def _meets(version: str, condition: str) -> bool:
    """False also where it cannot be told: pip is then asked."""
    bound = condition.lstrip("<>=!~")
    operator = condition[: len(condition) - len(bound)]
    if operator == "~=":
        return _meets(version, f">={bound}") and _meets(version, f"=={bound.rpartition('.')[0]}.*")
    if bound.endswith(".*") and operator in ("==", "!="):
        prefix = bound[:-2].split(".")
        release = re.split(r"[^\d.]", version)[0].strip(".").split(".") + ["0"] * len(prefix)
        return (release[: len(prefix)] == prefix) == (operator == "==")
    one, other = _key(version), _key(bound)
    if one is None or other is None or operator not in _ORDERS or "+" in bound:
        return operator in ("==", "===") and version == bound
    return (one > other) - (one < other) in _ORDERS[operator]


def requirements_in(text: str) -> "list[Requirement]":
    """The lines of a requirements file. One that includes another file has no name, and so is never met."""
    lines = [re.sub(r"(^|\s)#.*|\s--hash[= ]\S+", "", line).strip() for line in text.replace("\\\n", " ").splitlines()]
    including = ("-r", "--requirement", "-c", "--constraint", "-e", "--editable")
    return [Requirement(line) for line in lines if line and (line[0] != "-" or line.startswith(including))]
