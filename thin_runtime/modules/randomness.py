"""Random values. One that has no seed differs on each run, and so does a file that holds it."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.registry import PURE, READS, function
from thin_runtime.modules import hashutil

TYPE_CHECKING = False
if TYPE_CHECKING:
    from random import Random
    from typing import Any

    from thin_runtime.common.data import HostData
    from thin_runtime.host.access import Reader


def generator(seed: "Any" = None) -> "Random":
    """The system's, which is fit for secrets, unless there is a seed."""
    from random import Random, SystemRandom

    return SystemRandom() if seed is None else Random(seed)


@function("random.hash", effect=PURE)
def hash_(host: "HostData", value: "str | bytes", algorithm: str = "sha512") -> str:
    """The hash of a text, in hexadecimal."""
    return hashutil.hex_digest(value, algorithm)


@function("random.str_encode", effect=PURE)
def str_encode(host: "HostData", value: "str | bytes", encoder: str = "base64") -> str:
    """A text as base64, which is the only encoder."""
    if encoder != "base64":
        raise HostError(f"there is no encoder `{encoder}`; use base64")
    return hashutil.base64_b64encode(host, value)


@function("random.get_str", effect=PURE)
def get_str(
    host: "HostData",
    length: "int | str" = 20,
    chars: "str | None" = None,
    lowercase: bool = True,
    uppercase: bool = True,
    digits: bool = True,
    punctuation: bool = True,
    whitespace: bool = False,
    printable: bool = False,
) -> str:
    """A text that is fit for a password: of `chars` if they are given, or else of the chosen kinds of character."""
    import string

    kinds = {
        string.ascii_lowercase: lowercase,
        string.ascii_uppercase: uppercase,
        string.digits: digits,
        string.punctuation: punctuation,
        string.whitespace: whitespace,
    }
    alphabet = string.printable if printable else chars or "".join(kind for kind, wanted in kinds.items() if wanted)
    if not alphabet:
        raise HostError("random.get_str has no characters to choose from")
    choose = generator().choice
    return "".join(choose(alphabet) for _ in range(int(length)))


@function("random.shadow_hash", effect=READS)
def shadow_hash(
    host: "Reader", crypt_salt: "str | None" = None, password: "str | None" = None, algorithm: str = "sha512"
) -> str:
    """A hash for /etc/shadow, of a random password if none is given."""
    return str(host.call("shadow.gen_password", [password or get_str(host), crypt_salt, algorithm]))


@function("random.rand_int", effect=PURE)
def rand_int(host: "HostData", start: int = 1, end: int = 10, seed: "Any" = None) -> int:
    """A whole number from `start` to `end`, both included."""
    return generator(seed).randint(start, end)


@function("random.seed", effect=PURE)
def seeded(host: "HostData", range: int = 10, hash: "Any" = None) -> int:
    """A whole number below `range` that is always the same for this host, or for `hash`."""
    return generator(host.grains["id"] if hash is None else hash).randrange(range)


@function("random.sample", effect=PURE)
def sample(host: "HostData", value: "Any", size: int, seed: "Any" = None) -> "list[Any]":
    """`size` of the items of a list."""
    digest = None if seed is None else hash_(host, str(seed))  # as in Salt, so that a seed picks the same items
    return generator(digest).sample(list(value), size)


@function("random.shuffle", effect=PURE)
def shuffle(host: "HostData", value: "Any", seed: "Any" = None) -> "list[Any]":
    """The items of a list in a random order."""
    items = list(value)
    return sample(host, items, len(items), seed)
