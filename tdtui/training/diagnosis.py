"""Saying why a run stopped or is not learning, and which setting to try."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.rows import greedy_actions
from tdtui.core.types import Params
from tdtui.training.run import Run
from tdtui.training.setup import Setup

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

_GRACE_STEPS = 1000
"""Before this many steps, not having learnt anything is no news."""
_NO_EXPLORATION = 0.002
_HARDLY_EVER = 0.05


def why_it_stopped(run: Run) -> str:
    """Say what has settled, or name the cause of values that have left all bounds."""
    if run.broken and run.player:
        return f"The environment failed at step {run.step:,}: {run.player.fault}."
    if fault := run.setup.method.fault(run.agent, run.params):
        return f"The rule failed at step {run.step:,}: {fault}."
    if run.diverged:
        cause, remedy = _overshooting(run.setup, run.params)
        beyond = precise(run.plan.bound)
        return f"Values diverged beyond {beyond} at step {run.step:,}: {cause}. Try {remedy}."
    if run.setup.plans:
        return f"Solved: sweep {run.episode:,} changed nothing."
    return f"Returns have levelled off: the last {run.params.patience:,} episodes were no better."


def why_not_learning(verdict: "Verdict", step: int, rewarded: bool) -> str | None:
    """Return the first thing that holds this run back, if anything does."""
    checks: list[Callable[[Verdict], str | None]] = [_out_of_reach]
    if not verdict.setup.plans:
        checks += [lambda verdict: _diverging(verdict, step), _evaluating_chance]
        if step >= _GRACE_STEPS:
            checks += [
                *[_idle_rule] * rewarded,
                _not_exploring,
                *[_unrewarded] * (not rewarded),
                _looping,
            ]
    return next(filter(None, (check(verdict) for check in checks)), None)


def _overshooting(setup: Setup, p: Params) -> tuple[str, str]:
    if "trace" in setup.in_use and not p.replacing:
        cause = f"accumulating traces overshoot with α {p.alpha:.3g} and γλ {p.gamma * p.lam:.3g}"
        return cause, "a smaller α or λ, or replacing traces"
    if "target" in setup.in_use and "n" in setup.in_use:
        cause = "importance ratios multiply up when the behaviour is far from the target policy"
        return cause, "a smaller n or α, or retrace"
    if p.gamma == 1 and (setup.plans or not setup.world.table.can_end):
        return "with γ 1 and no end, the rewards add up without limit", "γ below 1"
    return f"updates with α {p.alpha:.3g} overshoot their targets", "a smaller α"


def _out_of_reach(verdict: "Verdict") -> str | None:
    world, limit = verdict.setup.world, verdict.setup.settings.max_steps
    if world.warning:
        return "No goal can be reached, whatever the settings: open a way on the map."
    if (
        verdict.setup.plans
        or (chance := verdict.goal_chance(limit)) is None
        or chance >= _HARDLY_EVER
    ):
        return None
    odds = f"has a {precise(100 * chance, 2)}% chance at best" if chance else "is out of reach"
    if limit and (verdict.goal_chance(0) or 0) > 2 * chance:
        return f"The goal {odds} within {limit:,} steps: raise the limit."
    return f"The goal {odds}: try less slip."


def _diverging(verdict: "Verdict", step: int) -> str | None:
    """No true value can be more than all rewards at their largest, for as long as they count."""
    setup, p = verdict.setup, verdict.p
    counted = min(step, 1 / (1 - p.gamma)) if p.gamma < 1 and "gamma" in setup.in_use else step
    possible = setup.world.table.largest_reward * counted + abs(setup.settings.initial_q)
    values = setup.method.all_tables(verdict.agent).get("V", verdict.agent.Q)
    largest = np.abs(values[values != -np.inf]).max()
    exact = np.abs(verdict.aim.V[np.isfinite(verdict.aim.V)]).max(initial=0)
    # Lowering γ leaves values too large for a while, though only rules with memory can blow up.
    if setup.method.local or largest <= 100 * max(possible, exact):
        return None
    return f"Values are diverging: try {_overshooting(setup, p)[1]}."


def _evaluating_chance(verdict: "Verdict") -> str | None:
    if verdict.setup.predicts or verdict.aimed_policy != (1.0, 0.0):
        return None
    setting = "policy ε-greedy" if verdict.setup.settings.policy == "random" else "a lower ε"
    return f"Acting at random, it learns the random policy's values: try {setting}."


def _idle_rule(verdict: "Verdict") -> str | None:
    setup, Q = verdict.setup, verdict.agent.Q
    changed = (Q[verdict.agent.visits > 0] != setup.settings.initial_q).any()
    idle = setup.method.own and not changed and verdict.p.alpha > 0
    return "The rule has changed no value: it has to assign to agent.Q[t.s, t.a]." if idle else None


def _not_exploring(verdict: "Verdict") -> str | None:
    Q, visits, b = verdict.agent.Q, verdict.agent.visits, verdict.p.b
    # An untried action that ties for the lead, or has it, will be tried without any ε.
    shunned = (visits == 0) & np.isfinite(Q) & ~greedy_actions(Q)
    count = np.count_nonzero(shunned[visits.any(axis=1)])
    if b.epsilon > _NO_EXPLORATION or verdict.setup.predicts or not count:
        return None
    return f"Exploration is gone with {count:,} actions untried: raise ε."


def _unrewarded(verdict: "Verdict") -> str | None:
    if verdict.setup.predicts or verdict.setup.settings.initial_q > 0:
        return "No reward has been seen yet: give it time, or raise the limit."
    return "No reward has been seen yet: a Q₀ above 0 makes it search (then restart)."


def _looping(verdict: "Verdict") -> str | None:
    if verdict.setup.predicts or not verdict.greedy_trouble:
        return None
    ties = verdict.p.gamma == 1 and not (verdict.setup.world.table.mean_reward < 0).any()
    remedy = "γ below 1, so that delay costs" if ties else "more steps, or a smaller α"
    return f"The greedy policy goes round in a loop: try {remedy}."
