"""The channel, the runtime's cache, and hosts that do not keep to the protocol."""

import random
import sys

import msgpack
import pytest

from thin_runtime.common import frames


def test_frames_survive_any_cutting():
    rng = random.Random(1)
    values = [None, True, -(2**63), 1.5, "é\udcff", b"\0\xff", {1: [{"a": []}]}, "x" * 70000]
    stream, splitter, messages = b"".join(frames.frame(frames.to_msgpack(v)) for v in values), frames.Splitter(), []
    while stream:
        cut = rng.choice([1, 3, 50, 9000])
        messages += splitter.feed(stream[:cut])
        stream = stream[cut:]
    assert [msgpack.unpackb(m, strict_map_key=False, unicode_errors="surrogateescape") for m in messages] == values


def test_a_dry_run_writes_no_cache_and_a_torn_one_is_only_a_miss(project):
    state_dir = project.folder / "state_dir"
    assert project.apply("a: test.nop", "--test").code == 0 and not state_dir.exists()
    assert project.apply().code == 0
    cached = list((state_dir / "runtime").iterdir())
    for path in cached:
        path.write_bytes(path.read_bytes()[:-9])
    assert cached and project.apply().code == 0


def test_a_state_folder_that_others_can_write_to_is_refused(project):
    (project.folder / "state_dir").mkdir()
    (project.folder / "state_dir").chmod(0o777)
    ran = project.apply("a: test.nop")
    assert ran.code == 4 and "by its owner alone" in ran.host["error"]


HELLO = frames.frame(msgpack.packb([frames.REPLY, 1, "hello", {"grains": {}}]))


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"\xff\xff\xff\xff", "limit"),
        (frames.frame(b"\xc1"), "protocol"),
        (frames.frame(msgpack.packb([frames.REPLY, 1, "hello", "text"])), "protocol"),
        (HELLO + b"WAIT" + frames.frame(msgpack.packb([frames.REPLY, 2, "apply", {"owed": []}])), "no result"),
        (
            HELLO + b"WAIT" + frames.frame(msgpack.packb([frames.NOTE, 0, "result", [9, 0, 1.0, True, "", {}]])),
            "protocol",
        ),
    ],
)
def test_a_host_that_breaks_the_protocol_is_never_reported_as_well(project, sent, words):
    first, _, second = sent.partition(b"WAIT")
    script = f"""#!{sys.executable}
import os
os.write(1, b"!" + {first!r})
while data := os.read(0, 1 << 20):
    if b"listeners" in data:
        os.write(1, {second!r})
"""
    project.write({"impostor": script.encode()})
    (project.folder / "impostor").chmod(0o755)
    ran = project.apply("a: test.nop", "--python", project.folder / "impostor")
    assert ran.code == 4 and words in ran.host["error"]
