"""Why a run is not learning, and which value to try."""

from tdtui.engine.progress import Progress
from tdtui.exact.evaluation import Evaluation
from tdtui.hints.hint import Hint
from tdtui.hints.live import live_hint, weights_moved
from tdtui.hints.stalls import divergence_hint, stall_hint
from tdtui.hints.worlds import reach_hint, reward_hint

__all__ = ["Hint", "hint_for"]

_GRACE_STEPS = 1000
"""Before this many steps, not having learnt anything is no news."""


def hint_for(progress: Progress, evaluation: Evaluation | None) -> Hint | None:
    """Return the first thing that holds a run back, if any. A live run has no evaluation."""
    setup = progress.setup
    if evaluation and (hint := reach_hint(evaluation)):
        return hint
    if setup.predicts:
        return None
    if evaluation and (hint := reward_hint(evaluation)):
        return hint
    if setup.plans:
        return None
    if hint := _acting_at_random(progress):
        return hint
    if evaluation and (hint := divergence_hint(progress, evaluation)):
        return hint
    if progress.steps_unchanged < _GRACE_STEPS:
        return None
    if hint := _idle_rule(progress):
        return hint
    return stall_hint(progress, evaluation) if evaluation else live_hint(progress)


def _acting_at_random(progress: Progress) -> Hint | None:
    settings, cause = progress.setup.settings, "It learns the random policy's values"
    if progress.setup.aimed_policy(progress.params) != (1.0, 0.0):
        return None
    if settings.policy == "random":
        return Hint(cause, {"policy": "epsilon-greedy"})
    return Hint(cause, {"epsilon": "0.1"}) if settings.epsilon.is_constant else None


def _idle_rule(progress: Progress) -> Hint | None:
    setup, agent = progress.setup, progress.agent
    if not (setup.method.own and progress.curve.totals.any() and progress.params.alpha):
        return None
    if setup.settings.features.has_weights:
        changed = weights_moved(progress) > 0
    else:
        changed = (agent.Q[agent.visits > 0] != setup.settings.initial_q).any()
    if changed:
        return None
    return Hint("The rule has changed no value: it has to assign to agent.Q[t.s, t.a]")
