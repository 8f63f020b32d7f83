"""All that holds for a run with a table holds for one with features."""

import io
import zipfile

import numpy as np
import pytest

import tdtui
from tdtui.core.errors import BadInput
from tdtui.core.settings import parse_values
from tdtui.engine.run import Run
from tdtui.exact.evaluation import Evaluation
from tdtui.experiments import metrics
from tdtui.experiments.study import new_study
from tdtui.experiments.tally import FINAL
from tdtui.methods.own import method_of
from tdtui.methods.registry import METHODS
from tdtui.storage.studies import open_study
from tdtui.timeline import searches
from tdtui.timeline.timeline import Timeline
from tdtui.values.weights import true_weights
from tests.support import compared, follow, save, setup_for, straight
from tests.values.worlds import Signs, named, with_vectors

TILES = "features=tiles:4x3"
KINDS = [
    ("CartPole-v1", f"sarsa-lambda:{TILES},epsilon=0.3"),
    ("CartPole-v1", f"tree-backup:{TILES}"),
    ("CartPole-v1", f"monte-carlo:{TILES}"),
    ("CartPole-v1", f"td:{TILES},lambda=0.5,target=greedy,epsilon=0.2"),
    ("CartPole-v1", "q-learning:features=groups:30"),
    ("frozenlake", "true-online-sarsa:features=vectors"),
    ("frozenlake", "tdc:features=vectors,policy=given,target=given"),
    ("frozenlake", "dyna-q:features=groups:3,n=2"),
    ("access-control", f"differential-sarsa:{TILES}"),
]
each_kind = pytest.mark.parametrize(("world", "method"), KINDS)
either_way = pytest.mark.usefixtures("both_ways")


def set_up(world, method, **settings):
    return setup_for(named(world) if "-v" in world else with_vectors(world), method, **settings)


def assert_same(run, other):
    np.testing.assert_equal(run.arrays[:3], other.arrays[:3])


@either_way
@each_kind
def test_a_run_is_the_same_however_it_is_cut_rewound_or_saved(world, method, tmp_path):
    setup = set_up(world, method)
    whole, pieces = straight(setup, [], 90), Run(setup)
    for steps in (1, 2, 30, 7, 50):
        pieces.advance(steps, logged=steps % 3)
    assert_same(pieces, whole)

    study = new_study([setup])
    study.timeline.advance(60)
    follow(searches.go_to_step(study.timeline, 33))
    assert_same(study.timeline.run, straight(setup, [], 33))
    save(study, path := tmp_path / "run.tdtui")
    again = open_study(path).timeline
    assert follow(again.confirm())
    follow(searches.go_to_step(again, 90))
    assert_same(again.run, whole)


def test_a_fork_keeps_its_past_through_swaps_of_method_and_features(tmp_path):
    first = set_up(*KINDS[0])
    study, edits, setup = new_study([first]), [], first
    timeline = study.timeline
    timeline.advance(10)
    timeline.keep_panes([0, 0])
    for text in ("q-learning", "tdc", "sarsa:features=tiles:2x2", "monte-carlo:features=bins"):
        edits.append((timeline.group.step, setup := setup.with_method(*METHODS.parse(text))))
        timeline.change(setup, 1)
        timeline.advance(10)
    save(study, path := tmp_path / "run.tdtui")
    for each in (timeline, open_study(path).timeline):
        for step in (50, 25, 35):
            follow(searches.go_to_step(each, step))
            assert_same(each.group.runs[0], straight(first, [], step))
            assert_same(each.group.runs[1], straight(first, edits, step))


@pytest.mark.parametrize("method", METHODS)
def test_a_swap_keeps_the_values_or_starts_them_afresh(method):
    setup = set_up("frozenlake", "sarsa-lambda", features="tiles:4x3", initial_q=0.5)
    run = straight(setup, [], 25)
    Q = run.by_state.Q.copy()
    assert run.agent.Q.traces.size[0]
    try:
        swapped = setup.with_method(METHODS[method])
    except BadInput:
        if method == "differential-sarsa":
            return
        swapped = setup.with_method(METHODS[method], parse_values({"features": "table"}))
    run.change(swapped)
    np.testing.assert_array_equal(run.by_state.Q, Q)
    run.advance(10)
    run.change(setup.with_values(parse_values({"features": "groups:3"})))
    assert (run.by_state.Q[~setup.world.terminal] == 0.5).all()
    run.advance(10)


@either_way
@pytest.mark.parametrize("leader", [f"sarsa:{TILES}", "q-learning:features=bins"])
def test_yoked_panes_learn_from_the_leaders_observations(leader):
    """At random, a method that looks ahead acts alike whatever its values are."""
    followers = [f"sarsa-lambda:{TILES}", "sarsa:features=bins", "neural-sarsa:batch=30"]
    setups = [set_up("CartPole-v1", text, policy="random") for text in (leader, *followers)]
    timeline = Timeline.of(*setups, yoked=True)
    for steps in (1, 45, 24):
        timeline.advance(steps)
    lead, *others = timeline.group.runs
    for run in others:
        for name in ("seen", "next_seen", "state", "action"):
            np.testing.assert_array_equal(run.logged(70)[name], lead.logged(70)[name])
        if lead.setup.method.looks_ahead:
            alone = straight(run.setup, [], 70)
            np.testing.assert_array_equal(_learnt_by(run), _learnt_by(alone))


def _learnt_by(run):
    if run.setup.method.perceives:
        return run.agent.memory.net.weights
    return true_weights(run.agent.Q) if run.setup.settings.features.has_weights else run.agent.Q


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("Q/w", lambda w: w[:-1]),
        ("Q/active", lambda active: active + 10**6),
        ("Q/traces/live", lambda live: live + 10**6),
        ("Q/traces/size", lambda size: size + 10**6),
        ("Q/traces/z", np.ones_like),
        ("Q/traces/scales", np.zeros_like),
    ],
)
def test_damaged_weights_are_refused(name, damage, tmp_path):
    study = new_study([set_up(*KINDS[0])])
    study.timeline.advance(3)
    save(study, path := tmp_path / "run.tdtui")
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(tmp_path / "bad.tdtui", "w") as damaged:
        for member in whole.namelist():
            content = whole.read(member)
            if member.endswith(f"/{name}.npy"):
                np.save(file := io.BytesIO(), damage(np.load(io.BytesIO(content))))
                content = file.getvalue()
            damaged.writestr(member, content)
    with pytest.raises(BadInput, match="damaged"):
        open_study(tmp_path / "bad.tdtui")


@pytest.mark.slow
@pytest.mark.parametrize(("world", "method"), KINDS[:-1])
def test_each_of_many_runs_is_the_run_of_its_seed(world, method):
    world = set_up(world, method).world
    result = compared(world, [method], episodes=12, runs=3).known[0]
    runs = [Run(setup_for(world, method, seed=seed)) for seed in range(3)]
    for run in runs:
        run.advance(10**6, until_episode=12)
    returns = np.mean([run.curve().latest for run in runs], axis=0)
    np.testing.assert_allclose(result.returns.mean, returns, atol=1e-9)
    if world.model:
        errors = [Evaluation(run.setup, run.agent, run.params).error for run in runs]
        np.testing.assert_allclose(result.scores[metrics.ERROR, FINAL], errors, atol=1e-9)


def _greedy(Q):
    return Q.max(axis=1, keepdims=True) == Q


@either_way
@pytest.mark.parametrize("features", ["tiles:4x2", "groups:4", "vectors"])
@pytest.mark.parametrize("condition", ["policy", "cell"])
def test_a_breakpoint_stops_on_the_step_that_spreads_to_what_is_watched(features, condition):
    setup, cell = set_up("frozenlake", "sarsa", features=features, epsilon=0.5), 9
    flat_out, stepped = Timeline.of(setup), Run(setup)
    for _ in range(6):
        follow(searches.run_until(flat_out, condition, 0, cell, lambda: lambda: False))
        changed = False
        while not changed:
            old = stepped.by_state.Q.copy()
            stepped.advance(1)
            new = stepped.by_state.Q
            differs = _greedy(old) != _greedy(new) if condition == "policy" else (old != new)[cell]
            changed = differs.any()
        assert flat_out.run.step == stepped.step


@either_way
@pytest.mark.parametrize("method", ["q-learning", "sarsa-lambda"])
def test_a_mask_holds_for_its_own_observation_only(method):
    """`Signs` raises an error at an action that is ruled out."""
    settings = {"features": "tiles:4x2", "gamma": 0, "epsilon": 0.3, "alpha": 0.5}
    assert tdtui.train(Signs(2, masks=True), method, steps=400, **settings).steps == 400


@either_way
@pytest.mark.parametrize("size", [1, 5, 12])
def test_peoples_own_boxes_are_learnt(size):
    settings = {"features": "tiles:4x2", "gamma": 0, "epsilon": 0.3, "alpha": 0.5}
    result, env = tdtui.train(Signs(size), "q-learning", steps=400, **settings), Signs(size)
    run, points = result.run, np.array([env.reset(seed=seed)[0] for seed in range(100)])
    chosen = run.setup.features.values_at(run.agent.Q, points).argmax(axis=1)
    assert np.mean(chosen == (points[:, -1] > 0)) >= 0.95


def by_rows(agent, t, p):
    Q = agent.Q
    Q[t.s, t.a] += p.alpha * (t.r + t.discount * Q[t.s2].max() - Q[t.s][t.a])


def by_copies(agent, t, p):
    Q = agent.Q
    onward = Q[t.s2, :].copy()
    onward *= t.discount
    Q[t.s, t.a] += p.alpha * (t.r + onward[np.argmax(Q[t.s2])] - Q[t.s, t.a])


def counting(agent, t, p):
    agent.Q[t.s, t.a] = agent.visits[t.s, t.a] + 100 * agent.visits[t.s2, 0]


def into_a_row(agent, t, p):
    agent.Q[t.s][t.a] += p.alpha * t.r


def into_a_row_at_the_end(agent, t, p):
    if t.done:
        row = agent.Q[t.s]
        row[t.a] += p.alpha * t.r


def own(rule, **settings):
    method = method_of(rule)
    methods = METHODS.including([method])
    return setup_for(named("CartPole-v1"), method.name, methods, features="tiles:4x3", **settings)


@pytest.mark.slow
@pytest.mark.parametrize("rule", [by_rows, by_copies])
def test_a_users_rule_reads_rows_of_weights(rule):
    mine, theirs = own(rule), set_up("CartPole-v1", f"q-learning:{TILES}")
    np.testing.assert_array_equal(*(straight(s, [], 300).agent.Q.w for s in (mine, theirs)))


@pytest.mark.slow
def test_a_users_rule_sees_the_visits_of_the_cell():
    run = Run(own(counting, epsilon=1), log_size=300)
    run.advance(300, logged=300)
    visits = np.zeros(run.setup.world.offered.shape)
    for row in run.logged(300):
        visits[pair := (row["state"], row["action"])] += 1
        assert row["q_after"] == pytest.approx(visits[pair] + 100 * visits[row["next_state"], 0])


@pytest.mark.slow
@pytest.mark.parametrize("rule", [into_a_row, into_a_row_at_the_end])
def test_a_write_to_a_row_of_weights_is_never_lost_in_silence(rule):
    with pytest.raises(BadInput, match=r"writes only Q\[s, a\]"):
        own(rule)


@pytest.mark.parametrize(
    ("world", "method", "reason"),
    [
        ("cliff", "sarsa:features=bins", "bins are for observations in a Box"),
        ("frozenlake", "sarsa:features=groups:12", "11 states to group, too few"),
        ("access-control", "sarsa:features=groups:4", "differ in their actions"),
        ("cliff", "sarsa:features=tiles,alpha=visits", "α cannot follow visits"),
        ("taxi", "sarsa:features=tiles", "more than a place"),
        ("cliff", "sarsa:features=vectors", "no feature vectors"),
        ("cliff", "dyna-q:features=tiles", "its model has an entry for each pair"),
        ("walk5", "batch-td:features=tiles", "state by state"),
        ("cliff", "value-iteration:features=groups:3", r"\w, so it cannot use features groups:3"),
        ("cliff", "neural-sarsa:features=groups:3", r"\w, so it cannot use features groups:3"),
        ("cliff", "td:policy=given", "gives no policy"),
    ],
)
def test_features_that_cannot_work_are_refused_with_the_reason(world, method, reason):
    with pytest.raises(BadInput, match=reason):
        setup_for(named(world), method)


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        ("sarsa-lambda:features=vectors,trace=replacing", "all 0 or 1"),
        ("td:features=groups:3,policy=given", "differ in their given policy"),
        ("sarsa:policy=given", "only prediction"),
    ],
)
def test_refusals_in_a_world_with_vectors_and_policies(method, reason):
    with pytest.raises(BadInput, match=reason):
        set_up("frozenlake", method)


@pytest.mark.parametrize(
    ("env", "features", "reason"),
    [(Signs(17), "tiles", "16 numbers at most"), (Signs(2, masks=True), "groups:3", "masks")],
)
def test_refusals_in_peoples_own_environments(env, features, reason):
    with pytest.raises(BadInput, match=reason):
        tdtui.train(env, "sarsa", features=features, steps=1)
