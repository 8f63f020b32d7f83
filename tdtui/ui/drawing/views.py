"""What the heatmap can show: the learnt values, the visits, and how they stand to the truth."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.rows import greedy_actions, row_any, row_max
from tdtui.core.types import UNAVAILABLE, Flags, Floats, Ints
from tdtui.timeline.frames import Frame
from tdtui.ui.presentation import tried_entries, values_of, visits_of, why_no_exact_values

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

_ROUNDING = 1e-9
"""Beside the largest exact value, anything smaller than this is only rounding."""

_MEANINGS = {
    "Q": "what each action seems worth",
    "V": "what each state seems worth",
    "policy": "which action seems best",
    "error": "how far from the exact values",
    "wrong": "what wrong choices lose",
    "exact": "the values that it aims at",
    "visits": "how often each was tried",
}


@dataclass(frozen=True)
class Heat:
    """Numbers to colour, indexed [state, action] or, if there is one to a state, [state, 0]."""

    title: str
    quantity: str
    """What a state's colour stands for, for the legend."""
    values: Floats
    known: Flags
    """The entries that have a value to show."""
    learnt: Flags
    """The states that get a colour."""
    best: Flags
    """The actions to point at, indexed [state, action]."""
    table: str = ""
    """The name of the agent's table, if these are its very values."""
    note: str = ""
    follows_the_agent: bool = True
    """Whether the arrows are the agent's own, so that its route goes with them."""
    shows_policy: bool = False
    """Whether an image is coloured by the greedy action, and not by the values."""

    @cached_property
    def state_values(self) -> Floats:
        return row_max(self.values)[:, 0]

    @property
    def coloured(self) -> Floats:
        """The values that the scale has to tell apart."""
        return self.state_values[self.learnt]

    @cached_property
    def choices(self) -> Ints:
        """The action to point at in each state, or −1 where there is not just one."""
        return np.where(self.learnt & (self.best.sum(axis=1) == 1), self.best.argmax(axis=1), -1)

    @cached_property
    def has_arrows(self) -> bool:
        return bool(self.best.any())


def meaning_of(view: str) -> str:
    """Say in a few words what a view shows."""
    return _MEANINGS.get(view, "one of its own tables")


def has_learnt(frame: Frame) -> bool:
    """Whether any value has moved from where it began."""
    return bool(_changed(frame).any())


def _changed(frame: Frame) -> Flags:
    setup = frame.setup
    values = values_of(frame)
    moved = (values != UNAVAILABLE) & (values != setup.settings.initial_q)
    changed: Flags = moved & setup.world.reachable[:, None]
    return changed


def heat_of(view: str, frame: Frame, evaluation: "Evaluation | None", arrows: bool = True) -> Heat:
    """Without `arrows`, the greedy actions are left out, which on a large map saves much time."""
    setup, agent = frame.setup, frame.by_state
    tables = frame.tables
    values, visits = values_of(frame), visits_of(frame)
    acts = setup.world.reachable[:, None] & (values != UNAVAILABLE)
    changed = _changed(frame)
    known = changed | (acts & tried_entries(frame))
    learnt = row_any(changed)[:, 0]
    best = greedy_where_they_differ(agent.Q) if arrows else np.zeros(agent.Q.shape, bool)

    if view == "visits":
        tried = visits > 0
        quantity = _of_states("visits", visits)
        return Heat("Visits", quantity, visits.astype(float), tried, row_any(tried)[:, 0], best)
    if view == "policy":
        return Heat("Policy", "max Q", values, known, learnt, best, table="Q", shows_policy=True)
    if view == "V":
        quantity = "V" if "V" in tables else "max Q"
        values = tables["V"] if "V" in tables else row_max(agent.Q)
        learnt = row_any(acts & (values != setup.settings.initial_q))[:, 0]
        return Heat("V heatmap", quantity, values, row_any(known), learnt, best, table="V")
    if view in tables:
        if view != "Q" and arrows:
            best = greedy_where_they_differ(tables[view])
        quantity = _of_states(view, tables[view])
        return Heat(f"{view} heatmap", quantity, tables[view], known, learnt, best, table=view)
    if evaluation is None:
        why = why_no_exact_values(frame)
        nothing = np.zeros_like(known)
        return Heat(view.capitalize(), view, values, nothing, nothing[:, 0], best, note=why)
    return _against_the_truth(view, frame, evaluation, acts, best)


def _against_the_truth(
    view: str, frame: Frame, evaluation: "Evaluation", acts: Flags, best: Flags
) -> Heat:
    aim, name = evaluation.aim, evaluation.aim_name
    solved = np.isfinite(evaluation.exact)
    has_exact = row_any(solved)[:, 0]
    dust = _ROUNDING * np.abs(evaluation.exact[solved]).max(initial=0)
    if view == "error":
        errors = np.nan_to_num(np.abs(evaluation.errors(frame.agent)))
        errors = np.where(acts, np.where(errors > dust, errors, 0), UNAVAILABLE)
        quantity = _of_states("error", errors)
        return Heat(f"Error from {name}", quantity, errors, solved, has_exact, best)
    if view == "exact":
        exact = np.where(solved, evaluation.exact, UNAVAILABLE)
        exact[np.abs(exact) <= dust] = 0
        right = aim.best & acts if exact.shape[1] > 1 else best
        title = f"Exact: {name}"
        return Heat(title, "exact", exact, solved, has_exact, right, follows_the_agent=False)
    greedy = greedy_actions(frame.by_state.Q) & acts
    exact = np.nan_to_num(aim.Q, neginf=-1e300, nan=-1e300)
    wrong = row_any(greedy & ~aim.best)
    loss = exact.max(axis=1) - np.where(greedy, exact, np.inf).min(axis=1)
    count = int(wrong.sum())
    title = "1 state chooses wrongly" if count == 1 else f"{count:,} states choose wrongly"
    losses = np.where(wrong, loss[:, None], 0)
    return Heat(title, "value lost", losses, wrong, wrong[:, 0], greedy)


def difference(heat: Heat, other: Heat, pane: int) -> Heat:
    """Return how one differs from that of a pane. Arrows stay where the two would not act alike."""
    mine, theirs = heat.state_values[:, None], other.state_values[:, None]
    values = np.full_like(mine, UNAVAILABLE)
    np.subtract(mine, theirs, out=values, where=(mine != UNAVAILABLE) & (theirs != UNAVAILABLE))
    learnt = heat.learnt | other.learnt
    best = heat.best & ~row_any(heat.best & other.best)
    quantity, known = f"minus pane {pane + 1}", learnt[:, None]
    return Heat(heat.title, quantity, values, known, learnt, best, shows_policy=heat.shows_policy)


def _of_states(quantity: str, values: Floats | Ints) -> str:
    """A state is coloured by the greatest of its entries."""
    return f"max {quantity}" if values.shape[1] > 1 else quantity


def greedy_where_they_differ(Q: Floats) -> Flags:
    """A state whose actions all tie has nothing to point at."""
    greedy = greedy_actions(Q)
    return greedy & row_any(np.isfinite(Q) & ~greedy)
