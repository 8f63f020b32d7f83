"""Saying why a run went wrong, and which setting to try."""

from tdtui.core.numbers import precise
from tdtui.training.run import Run


def why_it_stopped(run: Run) -> str:
    """Say what has settled, or name the cause of values that have left all bounds."""
    if run.diverged:
        return _divergence(run)
    if run.setup.plans:
        return f"Solved: sweep {run.episode:,} changed nothing."
    return f"Returns have levelled off: the last {run.params.patience:,} episodes were no better."


def _divergence(run: Run) -> str:
    setup, p = run.setup, run.params
    if "trace" in setup.in_use and not p.replacing:
        cause = f"accumulating traces overshoot with α {p.alpha:.3g} and γλ {p.gamma * p.lam:.3g}"
        remedy = "a smaller α or λ, or replacing traces"
    elif "target" in setup.in_use and "n" in setup.in_use:
        cause = "importance ratios multiply up when the behaviour is far from the target policy"
        remedy = "a smaller n or α, or retrace"
    elif p.gamma == 1 and (setup.plans or not setup.world.table.can_end):
        cause, remedy = "with γ 1 and no end, the rewards add up without limit", "γ below 1"
    else:
        cause, remedy = f"updates with α {p.alpha:.3g} overshoot their targets", "a smaller α"
    return (
        f"Values diverged beyond {precise(run.plan.bound)} at step {run.step:,}: {cause}. "
        f"Try {remedy}."
    )
