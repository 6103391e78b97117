import itertools
import random
import shutil
import subprocess

import pytest

from thin_runtime.common.errors import HostError
from thin_runtime.providers.packages.versions import compare, fulfils
from thin_runtime.providers.pip.requirements import Requirement, requirements_in


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
def test_debian_versions_are_ordered_as_dpkg_orders_them():
    rng = random.Random(1)

    def version():
        middle = "".join(rng.choices(["0", "1", "10", ".", "~", "+", "a", "Z"], k=rng.randint(0, 3)))
        return rng.choice(["", "", "1:"]) + "1" + middle + rng.choice(["", "-0", "-1", "-1~a"])

    for one, other in [(version(), version()) for _ in range(150)]:
        relation = ["eq", "gt", "lt"][compare("debian", one, other)]
        assert subprocess.run(["dpkg", "--compare-versions", one, relation, other]).returncode == 0, (one, other)


@pytest.mark.parametrize(
    ("scheme", "rising"),
    [
        ("rpm", "1.0~rc1 1.0 1.0^git1 1.0a 1.0.1 1.9 1.10 1:0.1"),
        ("pacman", "1.0a 1.0rc 1.0 1.0.a 1.0.1 1.10 1:0.1"),
        ("apk", "1.0_alpha 1.0_rc2 1.0_rc10 1.0 1.0-r1 1.0-r10 1.0_p1 1.0a 1.0.1 1.10"),
    ],
)
def test_other_orders(scheme, rising):
    for older, newer in itertools.combinations(rising.split(), 2):
        assert (compare(scheme, older, newer), compare(scheme, newer, older)) == (-1, 1), (older, newer)


def test_conditions():
    for met in ("1.5-3", "2:1.5-3", "1.*", "2:1*", ">=2:1,<2:2", "!=1.4", "> 9", "==1.5-3"):
        assert fulfils("debian", "2:1.5-3", met), met
    for unmet in ("1.5", "1:1.5-3", "2.*", "<9", "!=1.5-3"):
        assert not fulfils("debian", "2:1.5-3", unmet), unmet
    assert fulfils("rpm", "1.5-3.el9", "1.5")
    with pytest.raises(HostError, match="is not a version"):
        fulfils("debian", "1", "=>1")


def test_python_requirements():
    installed = {"my-lib": "2.10.0"}
    met = ["My_Lib", "my.lib[x] >= 2.9, <3", "my-lib==2.10", "my-lib~=2.4", "my-lib==2.*", "my-lib>2.10rc1"]
    met += [
        "my-lib<2.10.post1",
        "git+https://example.test/r#egg=my_lib",
        "my-lib @ file:///x",
        "/w/my_lib-2.10-py3-none-any.whl",
    ]
    assert [text for text in met if not Requirement(text).is_met(installed)] == []
    unmet = ["other", "my-lib==2.1", "my-lib~=2.9.0", "my-lib!=2.*", "my-lib<2.10.dev1", "/src/my-lib", "my-lib.zip"]
    assert [text for text in unmet if Requirement(text).is_met(installed)] == []
    text = "# note\n--index-url x\nmy-lib==2.10 \\\n  --hash=sha256:00  # why\n-r more.txt\n"
    assert [each.is_met(installed) for each in requirements_in(text)] == [True, False]
