"""Saying why a run went wrong, and which setting to try."""

from tdtui.core.numbers import precise
from tdtui.training.run import Run


def divergence(run: Run) -> str:
    """Name the cause of values that have left all bounds."""
    setup, p = run.setup, run.params
    if "trace" in setup.in_use and not p.replacing:
        cause = f"accumulating traces overshoot with α {p.alpha:.3g} and γλ {p.gamma * p.lam:.3g}"
        remedy = "a smaller α or λ, or replacing traces"
    elif p.gamma == 1 and not setup.world.table.can_end:
        cause, remedy = "with γ 1 and no end, the rewards add up without limit", "γ below 1"
    else:
        cause, remedy = f"updates with α {p.alpha:.3g} overshoot their targets", "a smaller α"
    return (
        f"Values diverged beyond {precise(run.plan.bound)} at step {run.step:,}: {cause}. "
        f"Try {remedy}."
    )
