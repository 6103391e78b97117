import random
import shutil
import subprocess
from difflib import unified_diff

import pytest

from thin_runtime.providers.diffs import unified


def test_the_shape_is_that_of_difflib():
    old = [f"{n}\n" for n in range(40)]
    for new in (old[1:], old[:-1], ["x\n", *old], [*old[:9], "x\n", *old[10:15], *old[16:30], "y\n", *old[30:]], []):
        assert unified("".join(old), "".join(new)) == "".join(unified_diff(old, new))
    assert unified("a\n", "a\n") == ""


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_applying_a_diff_gives_the_new_text(tmp_path):
    rng = random.Random(1)
    pairs = [["".join(rng.choices("ab\n\n\r", k=rng.randrange(60))) for _ in range(2)] for _ in range(300)]
    pairs.append(["".join(f"{rng.randrange(9)}\n" for _ in range(30_000)) for _ in range(2)])  # past the search's limit
    patch = ""
    for number, (old, new) in enumerate(pairs):
        (tmp_path / str(number)).write_bytes(old.encode())
        patch += unified(old, new).replace("--- \n+++ \n", f"--- a/{number}\n+++ b/{number}\n")
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.encode(), cwd=tmp_path, check=True)
    assert [(tmp_path / str(n)).read_bytes().decode() for n in range(len(pairs))] == [new for _, new in pairs]
