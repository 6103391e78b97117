"""The schemas, the reference, and orch's states against Salt's own list of names."""

import json

import pytest
from jsonschema import Draft202012Validator

from orchestrator import yaml_io
from orchestrator.check.salt_names import salt_names
from orchestrator.compiler.arguments import signature_of
from orchestrator.compiler.model import REQUISITES
from orchestrator.data import FOLDER, SCHEMAS
from orchestrator.render.functions import CONTROLLER_FUNCTIONS
from orchestrator.runtime import runtime
from tests.support.command import ROOT
from thin_runtime.common.binding import ENGINE_ARGUMENTS
from tools.generate import REFERENCE, generated

# Salt's arguments that are in no signature, `lacks` or `ignores`, and why that is right.
ELSEWHERE = {
    "cmd.run cmd.wait cmd.watch": "cmd",  # Salt's function calls the state's `name` so
    "pkgrepo.absent": "repo",  # likewise
    "file.managed": "file_mode",  # Salt too warns and goes on
    "file.recurse": "mode",  # Salt too fails
    "pkg.installed": "ignore_types verify_options",  # keys inside `pkg_verify`
    "http.query": "decode text test test_url",  # Salt's state sets or reads these for its own request
    # The rest are read from `**`.
    "git.config_set git.config_unset": "global",
    "http.wait_for_successful_query": "request_interval",
    "iptables.append iptables.insert iptables.delete": "chain position save",
    "pkgrepo.managed": "baseurl cache gpgcheck metalink mirrorlist priority type Trusted uri uris url",
}


def mistakes(of, data):
    schema = json.loads(SCHEMAS[of].read_text())
    Draft202012Validator.check_schema(schema)
    return [error.message for error in Draft202012Validator(schema).iter_errors(data)]


def test_no_generated_file_is_stale():
    files = generated()
    stale = [path.name for path, text in files.items() if not path.exists() or path.read_text() != text]
    assert not stale and set(REFERENCE.rglob("*.md")) <= files.keys(), "run `make generated`"


def test_no_argument_of_salt_is_ignored_without_saying_so():
    elsewhere = {(name, key) for names, keys in ELSEWHERE.items() for name in names.split() for key in keys.split()}
    unaccounted = set()
    for name in runtime().index["state"]:
        entry = signature_of(name)
        ours = {*entry.parameters, *entry.lacks, *entry.ignores, *ENGINE_ARGUMENTS, *REQUISITES, "names"}
        unaccounted |= {(name, key) for key in salt_names().states.get(name, ()) if key not in ours}
    assert not (left := sorted(unaccounted - elsewhere)), f"build these, or name them in `lacks` or `ignores`: {left}"


def test_orch_has_all_that_public_trees_use_and_salt_ships():
    used = yaml_io.load((ROOT / "tests/check/used_by_public_trees.yml").read_text())
    salt, index = salt_names(), runtime().index
    assert len(used["states"]) > 80 and len(used["functions"]) > 50
    assert set(used["states"]) & salt.states.keys() <= index["state"].keys()
    assert set(used["functions"]) & salt.functions <= {*index["function"], *CONTROLLER_FUNCTIONS}
    for name, keys in used["states"].items():
        assert not (name in index["state"] and set(keys.split()) & set(signature_of(name).lacks)), name


@pytest.mark.parametrize(
    ("of", "text", "is_good"),
    [
        ("inventory", (ROOT / "inventory.example.yml").read_text(), True),
        ("inventory", (FOLDER / "project/inventory.yml").read_text(), True),
        ("inventory", "{groups: {a: [b], c: {hosts: [d], sudo: true}}, hosts: [e, {f: 'u@g:22'}, {h: }]}", True),
        ("inventory", "hosts: {a: {prot: 22}}", False),
        ("inventory", "hosts: {a: {port: 70000}}", False),
        ("inventory", "{defaults: {passwd: 123}, hosts: [a]}", False),
        ("inventory", "{hosts: [a], group: {}}", False),
        ("config", (FOLDER / "project/orch.yml").read_text(), True),
        ("config", "{batch: 10%, parallel: 5, set: {a: [1]}, states: {dev: .}, apply: {test: true}, run: }", True),
        ("config", "paralel: 5", False),
        ("config", "show: {out: xml}", False),
        ("config", "show: {paralel: 5}", False),
        ("config", "sudo: perhaps", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_schemas_agree_with_orch(project, of, text, is_good):
    assert (not mistakes(of, yaml_io.load(text))) == is_good
    project.write({"inventory.yml": "hosts: [a]", "orch.yml" if of == "config" else "inventory.yml": text})
    assert project.orch("show", "hosts", "-i", "inventory.yml").code == (0 if is_good else 64)


def test_real_reports_fit_their_schema(project, scratch):
    states = f"{scratch}/a: file.directory\nb: test.fail_without_changes\nc: {{cmd.run: [{{noop: true}}]}}"
    runs = [
        project.apply(states),
        project.apply("a: ["),
        project.on_hosts("run", "echo a; exit 3"),
        project.on_hosts("call", "test.ping"),
        project.orch("run", "-i", "127.0.0.1:1,", "--out", "json", "true"),
    ]
    assert [run.code for run in runs] == [2, 1, 2, 0, 4]
    assert [mistakes("report", run.report) for run in runs] == [[]] * len(runs)
    assert mistakes("report", {**runs[0].report, "hosts": {"a": {"status": "fine", "error": None}}})
    for out in ("text", "jsonl"):
        assert project.orch("schema", "report", "--out", out).report == json.loads(SCHEMAS["report"].read_text())
