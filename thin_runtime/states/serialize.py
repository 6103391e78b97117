"""A state that writes data as a configuration file."""

from thin_runtime.common.binding import as_list
from thin_runtime.common.contents import encoded
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.lookups import traverse
from thin_runtime.common.merging import merged
from thin_runtime.common.plans import Unchanged, combine
from thin_runtime.common.registry import state
from thin_runtime.host.formats import dump_yaml, load_yaml
from thin_runtime.host.sources import Content
from thin_runtime.providers import serializers
from thin_runtime.providers.owners import Access
from thin_runtime.providers.paths import absolute
from thin_runtime.providers.wholefile import WholeFile
from thin_runtime.states.edit.document import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from thin_runtime.common.plans import Plan
    from thin_runtime.host.access import Reader


@state("file.serialize", ignores=("env",))
def serialize(
    host: "Reader",
    name: str,
    dataset: "Any" = None,
    dataset_pillar: "str | None" = None,
    serializer: "str | None" = None,
    formatter: "str | None" = None,
    serializer_opts: "list[dict[str, Any]] | None" = None,
    deserializer_opts: "list[dict[str, Any]] | None" = None,
    merge_if_exists: bool = False,
    user: "str | int | None" = None,
    group: "str | int | None" = None,
    mode: "str | int | None" = None,
    makedirs: bool = False,
    create: bool = True,
    backup: "str | None" = None,
    show_changes: bool = True,
    encoding: "str | None" = None,
    encoding_errors: str = "strict",
    check_cmd: "str | list[str] | None" = None,
    tmp_dir: "str | None" = None,
    tmp_ext: str = "",
) -> "Plan":
    """Write `dataset`, or the pillar's value at `dataset_pillar`, to the file `name`.

    `serializer` is `yaml` (the default), `json`, `toml` or `configparser`; `formatter` is its older name.
    `serializer_opts` are keyword arguments for PyYAML's `dump`, `json.dumps` or `ConfigParser`. With `merge_if_exists`
    the data is laid over what the file holds, and a file that has it all already is not rewritten. The other arguments
    are those of `file.managed`.
    """
    path = absolute(name)
    if serializer and formatter:
        raise HostError("give either `serializer` or `formatter`")
    dump, load = _converters(host, str(serializer or formatter or "yaml").lower(), path, bool(encoding))
    if not create and host.files.kind(path, follow=True) != "file":
        return Unchanged(f"{path} does not exist, and is not to be created")
    data = _dataset(host, dataset, dataset_pillar)
    check = None
    if check_cmd:
        from thin_runtime.providers.file_checks import CommandCheck

        check = CommandCheck(check_cmd, path, tmp_dir, tmp_ext)
    file = WholeFile(host, path, Access(host, user, group, mode), makedirs, backup=backup, check=check)
    text = Document(host, path, encoding).text if merge_if_exists else ""
    old = _converted(load, text, deserializer_opts, f"{path} cannot be read") if text.strip() else None
    if old is not None:
        if not (isinstance(old, dict) and isinstance(data, dict)):
            raise HostError("`merge_if_exists` needs a mapping, both as the data and in the file")
        data = merged(old, data)
    content = None
    if old is None or data != old:
        text = _converted(dump, data, serializer_opts, "the data cannot be serialized") + "\n"
        content = Content.of(encoded(text, {"encoding": encoding, "encoding_errors": encoding_errors}))
    return combine(file.steps(content), f"{path} is as wanted")


def _dataset(host: "Reader", dataset: "Any", dataset_pillar: "str | None") -> "Any":
    if (dataset is None) == (not dataset_pillar):
        raise HostError("give either `dataset` or `dataset_pillar`")
    data = traverse(host.pillar, dataset_pillar) if dataset_pillar else dataset
    if data is None:
        raise HostError(f"there is no key `{dataset_pillar}` in the pillar")
    return data


def _converters(host: "Reader", kind: str, path: str, unicode: bool) -> "tuple[Callable[..., Any], Callable[..., Any]]":
    if kind in ("yaml", "yamlex"):
        style = {"default_flow_style": False, **({"allow_unicode": True} if unicode else {})}
        return (
            lambda data, **given: dump_yaml(host, data, **{**style, **given}),
            lambda text: load_yaml(host, text, path),
        )
    if kind == "json":
        layout = {"indent": 2, "sort_keys": True}
        return lambda data, **given: serializers.dump_json(data, **{**layout, **given}), serializers.load_json
    if kind == "toml":
        return serializers.dump_toml, serializers.load_toml
    if kind == "configparser":
        return serializers.dump_configparser, serializers.load_configparser
    raise HostError(f"orch has no serializer `{kind}`: it has yaml, json, toml and configparser")


def _converted(convert: "Callable[..., Any]", value: "Any", options: "Any", failure: str) -> "Any":
    try:
        return convert(value, **{key: item for each in as_list(options) for key, item in each.items()})
    except Exception as error:  # each library has errors of its own
        raise HostError(f"{failure}: {describe(error)}") from None
