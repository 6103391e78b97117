"""Grains of which the slow ones are looked up when they are first read, on the host and on the controller alike."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterator

    _Base = Dict[str, Any]
else:
    _Base = dict

# Each group is looked up as a whole. A host may lack some of a group's grains.
SLOW = {
    "names": "fqdn host domain fqdn_ip4 fqdn_ip6",
    "reverse_names": "fqdns",
    "network": "ipv4 ipv6 ip_interfaces ip4_interfaces ip6_interfaces hwaddr_interfaces ip_gw ip4_gw ip6_gw dns",
    "hardware": "cpu_model cpu_flags disks ssds biosvendor biosversion biosreleasedate boardname manufacturer"
    " productname serialnumber uuid efi efi-secure-boot kernelparams",
    "account": "username groupname server_id locale_info",
    "systemd": "systemd",
}
GROUP_OF = {name: group for group, names in SLOW.items() for name in names.split()}


class LazyGrains(_Base):
    """A dict to all who read it. `look_up` is given names of groups; what is known already wins over its answer."""

    def __init__(self, known: "dict[str, Any]", look_up: "Callable[[list[str]], dict[str, Any]]") -> None:
        super().__init__(known)
        self._look_up = look_up
        self._waiting = set(SLOW)

    def known(self) -> "dict[str, Any]":
        """Those that need no looking up."""
        return dict(super().items())

    def _load(self, groups: "list[str]") -> None:
        for name, value in self._look_up(groups).items():
            if GROUP_OF.get(name) in groups:
                super().setdefault(name, value)
        self._waiting.difference_update(groups)

    def _need(self, name: "Any") -> None:
        if GROUP_OF.get(name) in self._waiting and not super().__contains__(name):
            self._load([GROUP_OF[name]])

    def _whole(self) -> "dict[str, Any]":
        if self._waiting:
            self._load(sorted(self._waiting))
        return self.known()

    def __getitem__(self, name: str) -> "Any":
        self._need(name)
        return super().__getitem__(name)

    def __contains__(self, name: object) -> bool:
        self._need(name)
        return super().__contains__(name)

    def get(self, name: str, default: "Any" = None) -> "Any":
        self._need(name)
        return super().get(name, default)

    def setdefault(self, name: str, default: "Any" = None) -> "Any":
        self._need(name)
        return super().setdefault(name, default)

    def pop(self, name: str, *default: "Any") -> "Any":
        self._need(name)
        return super().pop(name, *default)

    def keys(self) -> "Any":
        return self._whole().keys()

    def values(self) -> "Any":
        return self._whole().values()

    def items(self) -> "Any":
        return self._whole().items()

    def copy(self) -> "dict[str, Any]":
        return self._whole()

    def __iter__(self) -> "Iterator[str]":
        return iter(self._whole())

    def __len__(self) -> int:
        return len(self._whole())

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self._whole() == other

    def __ne__(self, other: object) -> bool:
        return self._whole() != other

    def __repr__(self) -> str:
        return repr(self._whole())

    def __reduce_ex__(self, protocol: "Any") -> "Any":
        """Copies and pickles are plain."""
        return dict, (self._whole(),)
