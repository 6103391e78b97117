"""Merged package states must give the results, and leave the host, as one state at a time does."""

import json
import random

import pytest

from tests.support.repositories import deb, only_apt_repository, record_calls

FAIL = "#!/bin/sh\nexit 1\n"


def both_ways(project, host, requests):
    """Assert that the two runs agree. Give the merged one's states, and the number of its transactions."""
    states = {f"s{number}": {"pkg.installed": [{"pkgs": names}]} for number, names in enumerate(requests)}
    apt_get, seen = record_calls(host, "apt-get"), []
    host.sh("apt-get -qq update; cp /var/lib/dpkg/status /tmp")
    for words in (["--no-aggregate"], []):
        apt_get()
        ran = project.apply(json.dumps(states), *words)
        transactions = sum(" install " in call and not call.startswith("-s") for call in apt_get())
        results = {id_: (state["result"], state["changes"]) for id_, state in ran.states.items()}
        seen.append((results, host.sh("dpkg -l 'x-*' | grep '^[ih]'; apt-mark showauto | grep ^x-", check=False)))
        host.sh("cp /tmp/status /var/lib/dpkg; rm -f /var/lib/apt/extended_states /etc/x-* /var/lib/dpkg/info/x-*")
    assert seen[1] == seen[0], requests
    return ran.states, transactions


def test_each_package_is_a_change_of_the_first_state_that_needs_it(project, host):
    debs = [deb("x-lib"), deb("x-extra"), deb("x-only", Provides="x-virtual"), deb("x-c", Depends="x-virtual")]
    debs += [deb("x-a", Depends="x-lib (>= 1), libc6", Recommends="x-extra, x-nowhere"), deb("x-b", Depends="x-lib")]
    only_apt_repository(host, debs)
    states, transactions = both_ways(project, host, [["x-a"], ["bash"], ["x-lib"], ["x-b", "x-c"]])
    assert [list(state["changes"]) for state in states.values()] == [
        ["x-a", "x-extra", "x-lib"], [], [], ["x-b", "x-c", "x-only"]
    ]  # fmt: skip
    assert transactions == 1


def test_a_later_state_sways_no_choice_and_a_failure_stays_its_own(project, host):
    debs = [deb(f"x-{name}") for name in "abcde"]
    debs += [deb("x-either", Depends="x-a | x-b"), deb("x-rival", Conflicts="x-c"), deb("x-fan", Recommends="x-rival")]
    debs += [deb("x-late", scripts={"postinst": FAIL}, Depends="x-d"), deb("x-early", scripts={"preinst": FAIL})]
    only_apt_repository(host, debs)
    states, _ = both_ways(project, host, [["x-either"], ["x-b"], ["x-none"], ["x-fan"], ["x-c"]])
    assert list(states["s0"]["changes"]) == ["x-a", "x-either"]
    assert [state["result"] for state in states.values()] == [True, True, False, True, True]
    states, _ = both_ways(project, host, [["x-a"], ["x-late"], ["x-e"]])
    assert [list(state["changes"]) for state in states.values()] == [["x-a"], ["x-d"], ["x-e"]]
    states, _ = both_ways(project, host, [["x-a"], ["x-early"], ["x-e"]])
    assert [state["result"] for state in states.values()] == [True, False, True]


@pytest.mark.parametrize("seed", range(2))
def test_random_selections(project, host, seed):
    rng = random.Random(seed)
    names = [f"x-{number}" for number in range(24)]

    def some(choices, most):
        """Groups of one or two alternatives."""
        count = rng.randint(0, most) if choices else 0
        return ", ".join(" | ".join(rng.choices(choices, k=rng.choice([1, 1, 1, 2]))) for _ in range(count))

    debs = [
        deb(
            name,
            Depends=some(names[:at] + ["x-virtual"] * (at > 5), 2),
            Recommends=some([*names, "x-nowhere"], 1) if rng.random() < 0.4 else "",
            Provides="x-virtual" * (at in (1, 4)),
            Conflicts=rng.choice(names) if rng.random() < 0.08 else "",
        )
        for at, name in enumerate(names)
    ]
    only_apt_repository(host, debs)
    both_ways(project, host, [rng.sample(names, rng.randint(1, 2)) for _ in range(6)])
