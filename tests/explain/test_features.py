"""With groups, tiles and vectors, what an explanation shows is what the run did."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tdtui.explain.active_features import active_features
from tdtui.explain.diagram import backup_diagram
from tdtui.explain.full_text import Transcript
from tdtui.explain.marks import marks_of
from tdtui.explain.rivals import rival_targets
from tdtui.explain.rows import weights_row
from tdtui.explain.shares import shares_of
from tdtui.explain.weight_tables import active_weights, weights_side_by_side
from tdtui.explain.words import length, plain
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.methods.own import load_rule
from tdtui.values.weights import true_weights
from tests.explain.watching import text_of, worked_updates

TILES = {"features": "tiles:4x3", "initial_q": 0.5, "epsilon": 0.5, "max_steps": 9}
CASES = [
    ("cliff", "q-learning", TILES),
    ("cliff", "true-online-sarsa", TILES),
    ("cliff", "q-lambda", TILES),
    ("cliff", "retrace", TILES),
    ("cliff", "monte-carlo", TILES),
    ("MountainCar-v0", "sarsa-lambda", {"max_steps": 9}),
    ("baird", "td", {}),
    ("baird", "td", {"lambda": 0.5}),
    ("baird", "td", {"n": 2, "target": "behaviour"}),
    ("baird", "tdc", {}),
]
STEP = r"([+−]) ([\d.e-]+)·(x′|x|z)"


def value_of(text):
    return eval(text.replace("−", "-").replace("×", "*").replace("·", "*"))


def full_text(worked):
    return Transcript(worked.world).text_of(worked.update)


def learnt(update, agent):
    return update.method.values.table(agent)


def dense_x(weights, row):
    x = np.zeros(len(weights.w))
    np.add.at(x, weights.active[row], 1.0 if weights.x is None else weights.x[row])
    return x


def check_arithmetic(text):
    """Work every sum that is written out. A row of weights must hold for each vector alone."""
    text = re.sub(r"\n +(?== )", " ", text)
    sums = re.findall(r"[=←⇐] ([-−+×/()\d.e ]+) [=≈] +([-−\d.e]*\d)", text)
    for numbers, result in re.findall(r"= [wv] ([-−+×·/()\d.exz′ ]+) = [wv] (.*)", text):
        for sign, size, vector in re.findall(STEP, result):
            alone = re.sub(r"x′|x|z", lambda m, v=vector: str(int(m[0] == v)), numbers)
            sums.append((alone, sign + size))
    for numbers, result in sums:
        size = max(map(float, re.findall(r"[\d.]+(?:e-?\d+)?", numbers.replace("−", "-"))))
        assert value_of(numbers) == pytest.approx(value_of(result), abs=2e-3 * size, rel=3e-3), text
    return len(sums)


@pytest.mark.parametrize(("world", "method", "settings"), CASES)
def test_the_steps_that_are_shown_add_up_to_the_change_of_the_runs_weights(world, method, settings):
    moved = sums = 0
    for worked in worked_updates(world, method, 11, after=9, **settings):
        update = worked.update
        before, after = learnt(update, update.before), learnt(update, update.after)
        real, shown = true_weights(after) - true_weights(before), np.zeros_like(before.w)
        for line in update.explanation.lines:
            if line.writes and line.result.entry.table != "H":
                (write,), (_, s, a) = line.writes, line.result.entry
                ((sign, size, vector),) = re.findall(STEP, weights_row(line).result.text)
                if vector == "z":
                    shown += value_of(sign + size) * write.traces
                else:
                    shown[:, a] += value_of(sign + size) * dense_x(before, s)
        assert shown == pytest.approx(real, abs=1e-3 * np.abs(real).max() + 1e-10)
        moved += real.any()
        sums += check_arithmetic(full_text(worked))
        for width, height in (37, 7), (78, 5), (120, 9):
            lines = worked.lines(width, height)
            assert len(lines) <= height
            assert max(map(length, lines)) <= width
            check_arithmetic(text_of(lines))
    assert moved
    assert sums


@pytest.mark.parametrize(("world", "method", "settings"), [CASES[1], CASES[5], CASES[9]])
def test_the_weights_that_are_listed_are_the_runs(world, method, settings):
    for worked in worked_updates(world, method, 10, after=9, **settings):
        update, (_, s, a) = worked.update, worked.main.written
        before, after = learnt(update, update.before), learnt(update, update.after)
        header, *rows, total = map(plain, active_weights(update, worked.main, 200).lines)
        x = dense_x(before, s)
        for title, weights in ("before", before), ("after", after):
            end = header.index(title) + len(title)
            *listed, summed = (value_of(row[:end].split()[-1]) for row in [*rows, total])
            real = true_weights(weights)[:, a]
            assert sorted(listed) == pytest.approx(sorted(real[x != 0]), rel=1e-3)
            assert summed == pytest.approx(real @ x, rel=1e-3)
        shared = np.count_nonzero(x * dense_x(before, update.t.s2))
        assert sum(row.endswith("yes") for row in rows) == shared
        assert check_arithmetic(text_of(weights_side_by_side(update, worked.main, 200))) == 2


def test_bairds_first_solid_step_by_hand():
    """From the book's first weights, an upper state is worth 2·1 + 1 and the lower 10 + 2·1."""
    steps = worked_updates("baird", "td", 60, alpha=0.01)
    worked = next(each for each in steps if each.update.values_changed)
    assert worked.update.states[0] != 6
    text = " ".join(full_text(worked).split())
    assert "δ = target − V(S) = 11.88 − 3 = 8.88" in text
    assert "ρ = π/b = 1/0.1429 = 7" in text
    assert "w + 0.01 × 7 × 8.88·x = w + 0.6216·x" in text
    assert "V(S) + α·ρ·δ·|x|² = 3 + 0.01 × 7 × 8.88 × 5 = 6.108" in text
    assert "S′ shares 1 of the 2 active features of S, and V(S′) moves by +1.243" in text
    assert "spreads to 6 other states" in text
    assert "by the given policy, with probability 0.1429" in text


@pytest.mark.parametrize("settings", [{}, {"lambda": 0.5}, {"n": 2}])
def test_an_action_that_the_target_never_takes_is_said_to_teach_nothing(settings):
    for worked in worked_updates("baird", "td", 6, after=2, **settings):
        said = "nothing is learnt" in " ".join(full_text(worked).split())
        actions = worked.update.trail["action"][-settings.get("n", 1) :]
        assert said == any(worked.world.policies.target[0, actions] == 0)


@pytest.mark.parametrize("method", ["td:lambda=0.5", "td:n=3", "tdc"])
def test_off_policy_prediction_in_a_table_has_its_ratio_in_the_working(method):
    settings = {"policy": "random", "target": "epsilon-greedy", "features": "groups:6"}
    ratios = set()
    for worked in worked_updates("cliff", method, 8, after=8, Q=[1, 0, 0, 0], **settings):
        text = full_text(worked)
        assert check_arithmetic(text)
        assert "α·ρ·δ" in text or "ratios multiply" in text or "ρ = 0" in text
        ratios.add(worked.update.ratio.result.value)
    assert len(ratios) > 1


def test_tdc_shows_what_becomes_of_its_second_weights():
    for worked in worked_updates("baird", "tdc", 12, after=9):
        update = worked.update
        (step,) = re.findall(rf"= v {STEP}", full_text(worked))
        change = (update.after.memory.v - update.before.memory.v)[:, 0]
        x = worked.world.vectors.x[update.states[0]]
        assert value_of(step[0] + step[1]) * x == pytest.approx(change, rel=1e-3)


@pytest.mark.parametrize(("world", "method", "settings"), [CASES[0], CASES[5], CASES[9]])
def test_the_change_by_state_is_the_difference_of_the_tables(world, method, settings):
    for worked in worked_updates(world, method, 10, **settings):
        update = worked.update
        old, new = (learnt(update, update.setup.by_state(a)) for a in (update.before, update.after))
        assert update.change_by_state == pytest.approx(new - old, abs=1e-9)


def test_an_observation_is_named_by_its_numbers_and_lies_in_its_tiles():
    for worked in worked_updates("MountainCar-v0", "sarsa", 10, max_steps=9):
        update, axes = worked.update, worked.world.numbering.axes
        step = update.trail[-1]
        for name, seen in zip(update.state_names, (step["seen"], step["next_seen"]), strict=True):
            numbers = [axis.unscaled(x) for axis, x in zip(axes, seen, strict=True)]
            assert value_of(name.replace("−", "-")) == pytest.approx(numbers, abs=5.1e-4)
        assert [mark.s for mark in marks_of(update)] == list(update.states)
        moved = update.change_at(step["seen"][None])[0, update.t.a]
        assert moved == pytest.approx(worked.main.new - worked.main.old)
        position, velocity = value_of(update.state_names[0])
        for row in active_weights(update, worked.main, 200).lines[1:-1]:
            spans = [tuple(map(value_of, s)) for s in re.findall(r"(\S+) to +(\S+)", plain(row))]
            for (low, high), x, width in zip(spans, (position, velocity), (1.8, 0.14), strict=True):
                assert low - width / 200 <= x <= high + width / 200
                assert high - low == pytest.approx(width / 8, abs=width / 100)


def test_a_bin_is_named_by_its_middle():
    (worked,) = worked_updates("MountainCar-v0", "q-learning", 1, features="bins")
    middle = worked.world.numbering.middles[worked.update.states[0]]
    numbers = [a.unscaled(x) for a, x in zip(worked.world.numbering.axes, middle, strict=True)]
    name = worked.update.state_names[0]
    assert value_of(name.removeprefix("≈")) == pytest.approx(numbers, rel=0.1, abs=1e-3)


def test_a_group_is_named_by_its_span_and_marked_where_the_agent_was():
    for worked in worked_updates("walk1000", "td", 12, after=2, n=3, features="groups:10"):
        if worked.main and len(worked.backup.steps) == 3:
            visited = worked.update.trail["state"][-3:].tolist()
            first = (int(worked.world.layout.name(visited[0])) - 1) // 100 * 100 + 1
            assert worked.subject == f"V({first}–{first + 99})"
            assert worked.subject in text_of(backup_diagram(worked, 58, 12).lines)
            assert [mark.s for mark in marks_of(worked.update) if mark.number] == visited


def test_the_listed_shares_are_how_far_those_values_moved():
    for worked in worked_updates("MountainCar-v0", "sarsa-lambda", 2, after=30):
        update = worked.update
        step = update.p.alpha * worked.main.error.result.value
        shares = shares_of(update, 6, 20)
        assert len(shares) > 3
        for name, a, size in shares:
            then = update.trail[-1 if name == "now" else -1 - int(name.split()[0])]
            assert update.change_at(then["seen"][None])[0, a] == pytest.approx(step * size)


def test_the_rival_targets_read_the_same_weights():
    for worked in worked_updates("cliff", "q-learning", 5, after=20, **TILES):
        update = worked.update
        onward = update.setup.by_state(update.before).Q[update.states[1]]
        targets = {title: line.result.value for title, line in rival_targets(update).items()}
        assert targets["Q-learning"] == pytest.approx(worked.main.target.result.value)
        assert targets["SARSA"] == pytest.approx(update.t.r + onward[update.t.a2])


@pytest.mark.parametrize(
    "line",
    [
        "Q[t.s, t.a] += p.alpha * (t.r + Q[t.s2].max() - Q[t.s, t.a])",
        "Q[t.s, t.a] = (1 - p.alpha) * Q[t.s, t.a] + p.alpha * (t.r + 1)",
        "Q[t.s, t.a] = Q[t.s, t.a] - p.alpha * t.r + 0.25",
    ],
)
@pytest.mark.parametrize(("world", "settings"), [("cliff", TILES), ("baird", {"policy": "random"})])
def test_a_users_rule_on_weights_is_worked_as_it_was_done(tmp_path, line, world, settings):
    (path := tmp_path / "mine.py").write_text(f"def mine(agent, t, p):\n  Q = agent.Q\n  {line}\n")
    (worked,) = worked_updates(world, "q-learning", 1, after=5, **settings)
    update, method = worked.update, load_rule(str(path))
    before = update.before._replace(
        memory=method.new_memory(update.before.Q, worked.world, update.setup.settings)
    )
    after = before._replace(Q=before.Q._replace(w=before.Q.w.copy()))
    method.rule(after, update.t, update.p)
    worked = WorkedUpdate(replace(update, method=method, before=before, after=after), worked.world)
    text = full_text(worked)
    ((sign, size, _),) = re.findall(rf"= w {STEP}", text)
    change = (after.Q.w - before.Q.w)[:, update.t.a]
    assert value_of(sign + size) * dense_x(before.Q, update.t.s) == pytest.approx(change, rel=1e-3)
    assert check_arithmetic(text) >= 2


def test_two_tiles_that_hash_to_one_weight_are_one_feature_of_2():
    (worked,) = worked_updates("cliff", "q-learning", 1, **TILES)
    update = worked.update
    active = update.before.Q.active.copy()
    active[update.t.s, 1] = active[update.t.s, 0]
    before = update.before._replace(Q=update.before.Q._replace(active=active))
    after = before._replace(Q=before.Q._replace(w=before.Q.w.copy()))
    update.method.rule(after, update.t, update.p)
    worked = WorkedUpdate(replace(update, before=before, after=after), worked.world)
    assert active_features(before.Q, update.t.s).x.tolist() == [2, 1, 1]
    assert "α/4·δ·|x|²" in full_text(worked)
    assert check_arithmetic(full_text(worked))


def test_a_small_change_of_a_large_sum_can_be_seen():
    settings = TILES | {"initial_q": -38, "alpha": 0.001}
    (worked,) = worked_updates("cliff", "q-learning", 1, **settings)
    assert re.search(r"sum of 4 weights += −38 − 0.001 += −38.001\n", text_of(worked.lines(78, 5)))
