"""The state for kernel parameters."""

from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, Done, Failed, combine
from thin_runtime.common.registry import state
from thin_runtime.providers.settings.assignments import assigning, booted_by_systemd, values_in
from thin_runtime.providers.settings.steps import one_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader, Writer


def default_file(host: "Reader") -> str:
    # Salt's name: a second file would override, or be overridden by, what Salt wrote earlier.
    return "/etc/sysctl.d/99-salt.conf" if booted_by_systemd(host) else "/etc/sysctl.conf"


def _path(name: str) -> str:
    """If the first separator is a dot, a slash stands for a dot within a part, as in `conf.eth0/10.forwarding`."""
    is_dotted = "/" not in word(name, "name").partition(".")[0]
    parts = [part.replace("/", ".") for part in name.split(".")] if is_dotted else name.split("/")
    if "=" in name or any(part in ("", ".", "..") for part in parts):
        raise HostError(f"`{name}` is not the name of a kernel parameter")
    return "/".join(["/proc/sys", *parts])


def live_value(host: "Reader", name: str) -> "str | None":
    """None if the kernel has no such parameter."""
    if ("sysctl", name) in host.pending:
        return str(host.pending["sysctl", name])
    try:
        text = host.files.text(_path(name))
    except PermissionError:  # some, such as vm.drop_caches, can only be written
        return ""
    return None if text is None else text.strip()


def _decimal(part: str) -> str:
    try:
        return str(int(part, 16)) if part.startswith("0x") else part
    except ValueError:
        return part


def _is_same(current: "str | None", wanted: str) -> bool:
    return current is not None and list(map(_decimal, current.split())) == list(map(_decimal, wanted.split()))


def text_of_value(value: object) -> str:
    return one_line(int(value) if isinstance(value, bool) else value, "value").strip()


def assignment(name: str, value: object) -> "Change":
    text = text_of_value(value)
    command = ["sysctl", "-w", f"{word(name, 'name')}={text}"]

    def apply(writer: "Writer") -> Done:
        done = writer.change(command).check()
        if done.err:  # some versions exit with 0 after the kernel refused the value
            raise HostError(done.err)
        return Done(f"set {name} to {text}", {name: value})

    return Change(f"set {name} to {text}", {name: value}, apply, {("sysctl", name): text})


@state("sysctl.present")
def present(host: "Reader", name: str, value: "str | int | float | bool", config: "str | None" = None) -> "Plan":
    """Set the kernel parameter `name` now, and in the file `config` for the next boot.

    A value that the kernel refuses is not written to the file. A parameter that it does not have fails the state
    but is written, because a module that is loaded at boot may bring it.
    """
    path, text, live = config or default_file(host), text_of_value(value), live_value(host, name)
    is_stored = _is_same(values_in(host, path).get(name), text)
    store = None if is_stored else assigning(host, path, name, f"{name} = {text}", {name: value})
    if live is not None:
        return combine([None if _is_same(live, text) else assignment(name, value), store], f"{name} is {text}")

    def store_and_fail(writer: "Writer") -> Failed:
        if store:
            store.apply(writer)
        return Failed(f"the kernel has no parameter {name}; it stands in {path} for the next boot")

    return Change(f"fail, unless an earlier state brings the kernel parameter {name}", {}, store_and_fail)
