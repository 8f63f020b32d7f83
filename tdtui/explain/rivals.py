"""What kindred methods would have made of the very same steps."""

import numpy as np

from tdtui.core.types import Agent
from tdtui.explain.assignments import Assignment
from tdtui.explain.multi_step import MultiStep
from tdtui.explain.rows import EQUALS, row_of
from tdtui.explain.tracing import explain
from tdtui.explain.update import Update
from tdtui.explain.words import (
    Section,
    Text,
    Words,
    columns,
    length,
    lowered,
    number,
    padded,
    without_rounding_error,
    wrapped,
)
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.methods.n_step import coefficients
from tdtui.methods.registry import METHODS

_MOST_COLUMNS = 4


def rivals_of(worked: WorkedUpdate, width: int) -> Section:
    if worked.backup and worked.backup.sums_errors:
        return Section("Each method's δ from these steps", _of_steps(worked, worked.backup, width))
    lines = [] if worked.backup or worked.update.terminated else _of_one_step(worked, width)
    return Section("Each method's target from this Q", lines)


def rival_errors(worked: WorkedUpdate, backup: MultiStep) -> dict[str, tuple[list[float], float]]:
    """Return each method's coefficients and δ, or nothing if some π or b is not known."""
    p, (first, *later) = worked.update.p, backup.steps
    each = [coefficients(m.pi, m.b, p) for m in later if m.pi is not None and m.b is not None]
    if not later or len(each) < len(later) or worked.main is None:
        return {}
    rivals = {}
    for title in each[0]:
        cs, weight, error = [of_step[title] for of_step in each], 1.0, first.amount
        for step, c in zip(later, cs, strict=True):
            weight *= p.gamma * c
            error += weight * step.amount
        rivals[title] = cs, error
    return rivals


def rival_targets(update: Update) -> dict[str, Assignment]:
    """Return the target that each one-step method would have had on this very transition."""
    if not update.controls:
        return {}
    t, Q = update.t, update.before.Q
    # Two rows are all that these rules touch, and a large table is slow to copy.
    agent = Agent(np.array([Q[t.s], Q[t.s2]]), update.before.visits[[t.s, t.s2]], None)
    step = t._replace(s=0, s2=1)
    p = update.p._replace(pi=(update.next_choice or update.choice).policy or update.p.b)
    rivals = (METHODS[name] for name in ("sarsa", "q-learning", "expected-sarsa"))
    return {method.title: explain(method, agent, step, p).lines[0] for method in rivals}


def _of_steps(worked: WorkedUpdate, backup: MultiStep, width: int) -> list[Text]:
    rivals, p = rival_errors(worked, backup), worked.update.p
    if not rivals:
        return []
    shown = backup.steps[1 : 1 + _MOST_COLUMNS]
    titles = ["", *(f"c{lowered(step.number)}" for step in shown), "δ"]
    rows = [[Words(title, "aside") for title in titles]]
    for title, (cs, error) in rivals.items():
        cells = [Words(number(c, 3), "sharing" if c else "warning") for c in cs[:_MOST_COLUMNS]]
        is_its_own = title == worked.update.method.title
        rows.append(
            [
                Words(title, bold=is_its_own),
                *cells,
                Words(
                    number(without_rounding_error(error, backup.steps[0].value), 3), "result", True
                ),
            ]
        )
    how = (
        f"Tree Backup has c = π and control variates c = π/b. Retrace caps that ratio at 1 and "
        f"multiplies it by λ = {number(p.lam)}. Q(σ) mixes the first two, with σ = "
        f"{number(p.sigma)}."
    )
    return columns(rows) + wrapped(how, width, "aside")


def _of_one_step(worked: WorkedUpdate, width: int) -> list[Text]:
    rows = {title: row_of(line, None) for title, line in rival_targets(worked.update).items()}
    if not rows:
        return []
    titles = max(map(len, rows)) + 2
    symbols = max(length(row.symbols) for row in rows.values())
    numbers = max(length(row.numbers) for row in rows.values())
    lines = []
    for title, row in rows.items():
        line = [Words(title.ljust(titles)), *padded(row.symbols, symbols)]
        if titles + symbols + numbers + 14 <= width:
            line += [EQUALS, *padded(row.numbers, numbers)]
        lines.append([*line, EQUALS, row.result])
    return lines
