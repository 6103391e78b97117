"""Functions with which a tree asks for Salt's release by its code name. orch answers as the release that it follows."""

from thin_runtime.common.registry import PURE, function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.data import HostData

_DATED = {
    "hydrogen": "2014.1",
    "helium": "2014.7",
    "lithium": "2015.5",
    "beryllium": "2015.8",
    "boron": "2016.3",
    "carbon": "2016.11",
    "nitrogen": "2017.7",
    "oxygen": "2018.3",
    "fluorine": "2019.2",
}
_FROM_3000 = "neon sodium magnesium aluminium silicon phosphorus sulfur chlorine argon potassium calcium scandium"
_RELEASES = {**_DATED, **{name: str(number) for number, name in enumerate(_FROM_3000.split(), 3000)}}


@function("salt_version.get_release_number", effect=PURE)
def get_release_number(host: "HostData", name: str) -> "str | None":
    """The number of the release with this code name."""
    return _RELEASES.get(str(name).lower())


def _releases_since(host: "HostData", name: str) -> float:
    """Not a number for an unknown name, so that every comparison is false."""
    return float(host.grains["saltversioninfo"][0]) - float(get_release_number(host, name) or "nan")


@function("salt_version.equal", effect=PURE)
def equal(host: "HostData", name: str) -> bool:
    """Whether this is the release with this code name."""
    return _releases_since(host, name) == 0


@function("salt_version.greater_than", effect=PURE)
def greater_than(host: "HostData", name: str) -> bool:
    """Whether this is a later release."""
    return _releases_since(host, name) > 0


@function("salt_version.less_than", effect=PURE)
def less_than(host: "HostData", name: str) -> bool:
    """Whether this is an earlier release."""
    return _releases_since(host, name) < 0
