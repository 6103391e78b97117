"""What the host runs on and what runs it, from /proc and /sys alone."""

from thin_runtime.grains.release import assignments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader
    from thin_runtime.host.files import FileReader

# A word in the firmware's vendor or product, and Salt's name for it.
_HYPERVISORS = (
    ("vmware", "VMware"),
    ("virtualbox", "VirtualBox"),
    ("parallels", "Parallels"),
    ("xen", "xen"),
    ("amazon ec2", "Nitro"),
    ("google compute", "gce"),
    ("virtual machine", "VirtualPC"),
    ("bhyve", "bhyve"),
    *((word, "kvm") for word in ("kvm", "qemu", "bochs", "openstack", "droplet", "vserver", "ovirt", "rhev")),
)
_CONTAINERS = {"docker": "Docker", "podman": "Podman", "lxc": "LXC", "lxc-libvirt": "LXC"}
_INITS = {"runit": "runit", "my_init": "runit", **{name: name for name in ("supervisord", "dumb-init", "tini")}}


def peek(files: "FileReader", path: str) -> str:
    """Nothing if the file cannot be read: many in /proc and /sys are for root alone."""
    try:
        return (files.text(path) or "").strip()
    except OSError:
        return ""


def memory_grains(files: "FileReader") -> "dict[str, Any]":
    text = peek(files, "/proc/meminfo")
    labels = {"mem_total": "MemTotal:", "swap_total": "SwapTotal:"}
    return {name: int(text.partition(label)[2].partition("kB")[0] or 0) // 1024 for name, label in labels.items()}


def init_system(files: "FileReader") -> str:
    if files.kind("/run/systemd/system"):
        return "systemd"
    program = peek(files, "/proc/1/cmdline").partition("\0")[0].rpartition("/")[2].partition(" ")[0]
    if program == "init" and files.kind("/run/initctl"):
        return "sysvinit"
    return _INITS.get(program, "unknown")


def virtual_grains(files: "FileReader") -> "dict[str, Any]":
    container = peek(files, "/run/systemd/container")
    if files.kind("/.dockerenv"):
        container = "docker"
    elif files.kind("/run/.containerenv"):
        container = "podman"
    elif not container:
        container = ("\0" + peek(files, "/proc/1/environ")).partition("\0container=")[2].partition("\0")[0]
    if container in _CONTAINERS:
        return {"virtual": "container", "virtual_subtype": _CONTAINERS[container]}
    if container == "systemd-nspawn":
        return {"virtual": container}
    firmware = " ".join(peek(files, f"/sys/class/dmi/id/{name}") for name in ("sys_vendor", "product_name")).lower()
    for word, name in _HYPERVISORS:
        if word in firmware and not firmware.endswith(".metal"):
            return {"virtual": name}
    if peek(files, "/sys/hypervisor/type") == "xen":
        return {"virtual": "xen"}
    # Small virtual machines have no firmware tables, but the kernel knows whose clock it reads.
    clocks = peek(files, "/sys/devices/system/clocksource/clocksource0/available_clocksource")
    return {"virtual": "kvm" if "kvm-clock" in clocks and not container else "physical"}


def selinux_grains(host: "Reader") -> "dict[str, Any]":
    enforcing = peek(host.files, "/sys/fs/selinux/enforce")
    if not enforcing and not assignments(peek(host.files, "/etc/selinux/config")):
        return {}
    return {
        "selinux": {
            "enabled": bool(enforcing),
            "enforced": {"1": "Enforcing", "0": "Permissive"}.get(enforcing, "Disabled"),
        }
    }
