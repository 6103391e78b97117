"""Ordering versions as each package manager does, and the conditions that users put on them."""

from thin_runtime.common.errors import HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

_DIGITS = "0123456789"
_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ORDERS = {"": (0,), "=": (0,), "==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_APK_SUFFIXES = {"alpha": -4, "beta": -3, "pre": -2, "rc": -1, "cvs": 1, "svn": 2, "git": 3, "hg": 4, "p": 5}


def _sign(one: "Any", other: "Any") -> int:
    return int(one > other) - int(one < other)


def _take(text: str, characters: str) -> "tuple[str, str]":
    """The run of `characters` at the start, and the rest."""
    rest = text.lstrip(characters)
    return text[: len(text) - len(rest)], rest


def _parts(version: str) -> "tuple[int, str, str]":
    """Epoch, upstream version and release."""
    epoch, rest = _take(version, _DIGITS)
    epoch, rest = (epoch, rest[1:]) if rest.startswith(":") else ("", version)
    upstream, dash, release = rest.rpartition("-")
    return (int(epoch or 0), upstream, release) if dash else (int(epoch or 0), rest, "")


def _debian_key(text: str, width: int) -> "list[Any]":
    """Words and numbers by turns. In a word `~` comes before its end, and letters before other signs."""
    key: "list[Any]" = []
    while len(key) < width:
        end = next((at for at, sign in enumerate(text) if sign in _DIGITS), len(text))
        word = [-1 if sign == "~" else ord(sign) + 256 * (sign not in _LETTERS) for sign in text[:end]]
        number, text = _take(text[end:], _DIGITS)
        key.append(([*word, 0], int(number or 0)))
    return key


def _debian(one: str, other: str) -> int:
    width = max(len(one), len(other))
    return _sign(_debian_key(one, width), _debian_key(other, width))


def _rpm_key(text: str) -> "list[tuple[int, Any]]":
    """In rising order: `~`, the end, `^`, letters, numbers. Other signs only separate."""
    key: "list[tuple[int, Any]]" = []
    while text:
        if text[0] in _DIGITS:
            number, text = _take(text, _DIGITS)
            key.append((4, int(number)))
        elif text[0] in _LETTERS:
            word, text = _take(text, _LETTERS)
            key.append((3, word))
        else:
            key += {"~": [(0, 0)], "^": [(2, 0)]}.get(text[0], [])
            text = text[1:]
    return [*key, (1, 0)]


def _pacman_key(text: str) -> "list[tuple[int, int, Any]]":
    """Longer separators rank higher. Letters straight after a number mark a pre-release."""
    key: "list[tuple[int, int, Any]]" = []
    while text:
        gap = next((at for at, sign in enumerate(text) if sign in _DIGITS + _LETTERS), len(text))
        numeric = text[gap : gap + 1].isdigit()
        run, text = _take(text[gap:], _DIGITS if numeric else _LETTERS)
        key.append((gap, 2, int(run)) if numeric else (gap, 0, run))
    return [*key, (0, 1, 0)]


def _apk_key(version: str) -> "tuple[Any, ...]":
    rest, _, release = version.partition("-r")
    main, *suffixes = rest.partition("~")[0].split("_")
    numbers, letter = _take(main, _DIGITS + ".")
    # After the first, a number with a leading zero is a fraction.
    dotted = [(0, n) if at and n[0] == "0" else (1, int(n)) for at, n in enumerate(filter(None, numbers.split(".")))]
    named = [_take(suffix, _LETTERS) for suffix in suffixes]
    ranked = [(_APK_SUFFIXES.get(word, 0), _rpm_key(number)) for word, number in named]
    return dotted, letter, [*ranked, (0, [])], _rpm_key(release)


_KEYS: "dict[str, Callable[[str], Any]]" = {"rpm": _rpm_key, "pacman": _pacman_key}


def compare(scheme: str, one: str, other: str, ignore_epoch: bool = False) -> int:
    """-1, 0 or 1. For rpm and pacman, a version with no release equals each of its releases."""
    if scheme == "apk":
        return _sign(_apk_key(one), _apk_key(other))
    (epoch, upstream, release), (other_epoch, other_upstream, other_release) = _parts(one), _parts(other)
    if epoch != other_epoch and not ignore_epoch:
        return _sign(epoch, other_epoch)
    if scheme == "debian":
        return _debian(upstream, other_upstream) or _debian(release, other_release)
    key = _KEYS[scheme]
    by_release = _sign(key(release), key(other_release)) if release and other_release else 0
    return _sign(key(upstream), key(other_upstream)) or by_release


def newest(scheme: str, versions: "Iterable[str]") -> str:
    best = ""
    for version in versions:
        if not best or compare(scheme, version, best) > 0:
            best = version
    return best


def fulfils(scheme: str, version: str, conditions: str, ignore_epoch: "bool | None" = None) -> bool:
    """`conditions` are such as `1.2`, `1.*` or `>=1.2,<2`."""
    return all(_meets(scheme, version, condition.strip(), ignore_epoch) for condition in conditions.split(","))


def _meets(scheme: str, version: str, condition: str, ignore_epoch: "bool | None") -> bool:
    operator, bound = _take(condition, "<>=!")
    bound = bound.strip()
    if operator not in _ORDERS or not bound:
        raise HostError(f"`{condition}` is not a version, or one of < <= = != >= > before a version")
    if ignore_epoch is None:
        ignore_epoch = operator[:1] not in ("<", ">") and ":" not in bound
    if _ORDERS[operator] == (0,) and any(sign in bound for sign in "*?["):
        from fnmatch import fnmatchcase

        return fnmatchcase(version, bound) or (ignore_epoch and fnmatchcase(version.partition(":")[2], bound))
    return compare(scheme, version, bound, ignore_epoch) in _ORDERS[operator]
