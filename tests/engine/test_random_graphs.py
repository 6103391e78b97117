"""Properties of the engine on random requisite graphs. Many separate graphs go through one real apply."""

import json
import random

import pytest

QUIET, CHANGE, FAIL = "test.succeed_without_changes", "test.succeed_with_changes", "test.fail_without_changes"
ALL_KINDS = ["require", "watch", "onchanges", "onfail", "require_any", "watch_any", "onchanges_any", "onfail_all"]


def graphs(seed, kinds, functions, count=40):
    """{ID: (function, [(kind, earlier ID)])}, in shuffled order."""
    rng, states = random.Random(seed), []
    for graph in range(count):
        ids = [f"g{graph}s{number}" for number in range(rng.randint(2, 14))]
        for number, id_ in enumerate(ids):
            earlier = rng.sample(ids[:number], min(number, rng.randint(0, 3)))
            states.append((id_, (rng.choice(functions), [(rng.choice(kinds), other) for other in earlier])))
    rng.shuffle(states)
    return dict(states)


def as_sls(states, seed, more=lambda id_: {}):
    """Each edge is written at one of its two ends, and some states get an `order`."""
    rng = random.Random(seed)
    arguments = {id_: dict(more(id_)) for id_ in states}
    for id_, (_, edges) in states.items():
        if rng.random() < 0.2:
            arguments[id_]["order"] = rng.choice(["first", "last", 1, 50, -1])
        for kind, other in edges:
            owner, key, target = (other, f"{kind}_in", id_) if rng.random() < 0.4 else (id_, kind, other)
            arguments[owner].setdefault(key, []).append(target)
    return json.dumps({id_: {states[id_][0]: [{k: v} for k, v in each.items()]} for id_, each in arguments.items()})


def dependants(states, roots):
    reached = set(roots)
    while more := {id_ for id_, (_, edges) in states.items() if any(other in reached for _, other in edges)} - reached:
        reached |= more
    return reached


@pytest.mark.parametrize("seed", range(3))
def test_every_order_respects_every_edge(project, seed):
    states = graphs(seed, ALL_KINDS, [QUIET, CHANGE, FAIL])
    order = {id_: place for place, id_ in enumerate(project.apply(as_sls(states, seed)).states)}
    assert order.keys() == states.keys()
    assert all(order[other] < order[id_] for id_, (_, edges) in states.items() for _, other in edges)


@pytest.mark.parametrize("parallel", [False, True])
def test_a_failure_blocks_just_its_dependants(project, parallel):
    states = graphs(7, ["require", "watch"], [QUIET, CHANGE] * 4 + [FAIL])
    rng = random.Random(7)
    outcomes = project.apply(as_sls(states, 7, lambda _: {"parallel": parallel and rng.random() < 0.5})).outcomes
    expected = dependants(states, {id_ for id_, (function, _) in states.items() if function == FAIL})
    assert {id_ for id_, word in outcomes.items() if word == "failed"} == expected
    assert 0 < len(expected) < len(states)


@pytest.mark.parametrize("seed", range(2))
def test_nothing_under_noop_writes_or_triggers(project, scratch, seed):
    states = graphs(seed, ["require", "watch", "onchanges", "listen"], ["file.managed", "cmd.run", "cmd.wait"], 12)
    held = set(random.Random(seed).sample(sorted(states), len(states) // 2))

    def more(id_):
        is_file = states[id_][0] == "file.managed"
        return {"name": f"{'' if is_file else 'touch '}{scratch}/{id_}", "noop": id_ in held}

    outcomes = project.apply(as_sls(states, seed, more)).outcomes
    deaf = {f"listener_{id_}" for id_, (function, _) in states.items() if function == "file.managed"}
    assert {id_ for id_, outcome in outcomes.items() if outcome == "failed"} <= deaf
    written = {path.name for path in scratch.iterdir()}
    assert written and not written & held
    for id_ in written:
        function, edges = states[id_]
        if function == "cmd.wait":
            assert any(kind in ("watch", "listen") and other in written for kind, other in edges)
    assert not (project.folder / "state_dir/debts").exists()


@pytest.mark.parametrize("seed", range(2))
def test_an_exception_changes_no_unrelated_result(project, seed):
    states = graphs(seed, ALL_KINDS, [QUIET, CHANGE, FAIL])
    broken = set(random.Random(seed).sample(sorted(states), 25))
    guard = {"unless": [{"fun": "test.echo", "args": [1, 2, 3]}]}
    before = project.apply(as_sls(states, seed)).outcomes
    after = project.apply(as_sls(states, seed, lambda id_: guard if id_ in broken else {})).outcomes
    unrelated = states.keys() - dependants(states, broken)
    assert {id_: after[id_] for id_ in unrelated} == {id_: before[id_] for id_ in unrelated}
    assert after != before


def test_a_dry_run_predicts_what_changes_would_trigger(project):
    states = graphs(3, ["require", "watch", "onchanges", "onchanges_any", "watch_any"], [QUIET, CHANGE])
    dry, real = project.apply(as_sls(states, 3), "--test").outcomes, project.apply().outcomes
    assert dry == {id_: word.replace("changed", "would change") for id_, word in real.items()}
