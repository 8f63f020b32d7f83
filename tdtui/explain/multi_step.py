"""An update from several steps, taken apart into what each step adds.

A sampled return adds up discounted rewards and then an estimate. The recursion of Tree Backup and
its kin unrolls to a sum of one-step errors, each weighted by γ and c once for every step before it:

    G − Q(S₁,A₁) = δ₁ + γ·c₂·δ₂ + γ²·c₂·c₃·δ₃ + …     where δ = R + γ·V(S′) − Q(S,A)
"""

import math
from typing import Any, NamedTuple, TypeVar

from tdtui.explain.assignments import Assignment, Term
from tdtui.explain.main_update import MainUpdate, assignment_to
from tdtui.explain.update import Update
from tdtui.methods.display import Coefficient
from tdtui.methods.monte_carlo import Episode
from tdtui.methods.n_step import Pending, held_steps

T = TypeVar("T")

MOST_STEPS_LISTED = 64


class BackupStep(NamedTuple):
    """One step of a backup. Its π, b and c are those of its own action, so the first has none.

    In prediction the first has its ratio too, for no action is given.
    """

    number: int
    s: int
    a: int | None
    r: float
    s2: int
    pi: float | None = None
    b: float | None = None
    c: float | None = None
    weight: float = 1.0
    value: float = 0.0
    """Q(S,A), in a sum of errors."""
    onward: Term | None = None
    """V(S′), in a sum of errors, unless S′ is terminal."""
    amount: float = 0.0
    """What its weight multiplies: its reward, or its one-step error."""

    @property
    def adds(self) -> float:
        return self.weight * self.amount


class MultiStep(NamedTuple):
    """The steps that go into one update, or that wait for one."""

    steps: list[BackupStep]
    """Oldest first."""
    sums_errors: bool
    """Whether the steps add up to δ. If not, they and the estimate add up to G."""
    coefficient: Assignment | None
    """How the rule works out c, or else ρ."""
    estimate: Term | None
    """What stands in for all that comes after the steps that count. None at a terminal state."""
    estimate_weight: float = 0.0
    """In a sampled return."""
    whole_episode: bool = False
    caps_ratios: bool = False

    @property
    def cut(self) -> BackupStep | None:
        """The first step whose coefficient is 0."""
        if self.coefficient is None:  # A whole episode can be long.
            return None
        return next((step for step in self.steps if step.c == 0), None)

    @property
    def counting(self) -> list[BackupStep]:
        """The steps before a cut."""
        cut = self.cut if self.sums_errors else None
        return self.steps[: cut.number - 1] if cut else self.steps

    @property
    def cut_is_greedy_now(self) -> bool:
        """Whether the action that cut the backup has become greedy since it was chosen."""
        cut = self.cut
        if cut is None or cut.pi != 0 or self.estimate is None or not self.sums_errors:
            return False
        return any(part.weight for part in self.estimate.parts if part.action == cut.a)

    @property
    def ratio(self) -> float | None:
        """ρ, the product of the steps' ratios, if it scales the error of a sampled return."""
        if self.sums_errors or self.coefficient is None:
            return None
        return math.prod(step.c for step in self.steps if step.c is not None)

    @property
    def capped(self) -> list[BackupStep]:
        """The steps that count, and whose ratio π/b the rule has brought down to 1."""
        if not self.caps_ratios:
            return []
        return [step for step in self.counting if step.pi and step.b and step.pi > step.b]


def multi_step_of(update: Update, main: MainUpdate | None) -> MultiStep | None:
    """Return the steps that the method holds, or None if it learns from one step at a time."""
    before, after = (_within(agent.memory, Episode) for agent in (update.before, update.after))
    if before and after:
        return _of_episode(update, main, before, after)
    old, new = (_within(agent.memory, Pending) for agent in (update.before, update.after))
    returns = [line for line in update.first_lines if line.result.symbol == "G"]
    if old and new and (update.p.n > 1 or len(returns) > 1):
        return _of_pending(update, main, old, new, returns[::-1])
    return None


def values_read(main: MainUpdate | None, backup: MultiStep | None) -> list[Term]:
    """Return the values that an update ends in. Of several steps, that is the last estimate."""
    if backup:
        return [backup.estimate] if backup.estimate else []
    return main.read if main else []


def _within(memory: Any, kind: type[T]) -> T | None:
    """Find the part of a method's memory that is of this kind."""
    if isinstance(memory, kind):
        return memory
    parts = memory if isinstance(memory, tuple) else ()
    return next(filter(None, (_within(part, kind) for part in parts)), None)


def _of_pending(
    update: Update,
    main: MainUpdate | None,
    before: Pending,
    after: Pending,
    returns: list[Assignment],
) -> MultiStep:
    """`returns` has the rule's line for the return from each step, if there is an update."""
    held, lines = held_steps(before, after), update.first_lines
    coefficient = assignment_to("c", lines) or assignment_to("ρ", lines)
    # A yoked pane is not told with what chance its leader chose.
    knows_b = update.method.uses_ratios or not update.choice.yoked
    steps, arrivals = [], [*(each.s for each in held[1:]), update.t.s2]
    for i, each in enumerate(held):
        step = BackupStep(i + 1, each.s, None if update.of_states else each.a, each.r, arrivals[i])
        if update.ratio:  # In prediction a step holds the ratio of its own action.
            step = step._replace(c=each.c)
        elif i and coefficient:
            _, _, _, c, pi, b = held[i - 1]
            step = step._replace(c=c, pi=pi if b else None, b=b if b and knows_b else None)
        steps.append(step)
    sums_errors = assignment_to("c", lines) is not None
    if main is None:
        return MultiStep(steps, sums_errors, coefficient, None)
    if sums_errors:
        caps_ratios = update.method.display.coefficient is Coefficient.CAPPED_RATIO
        steps = _with_errors(update, main, steps, returns)
        summed = MultiStep(steps, True, coefficient, None, caps_ratios=caps_ratios)
        return summed._replace(estimate=summed.counting[-1].onward)
    estimate = next((term for term in returns[-1].terms if term.entry), None)
    return _sampled(update, steps, estimate)._replace(coefficient=coefficient)


def _with_errors(
    update: Update, main: MainUpdate, steps: list[BackupStep], returns: list[Assignment]
) -> list[BackupStep]:
    gamma, weight, value, worked = update.p.gamma, 1.0, main.old, []
    for step, line in zip(steps, returns, strict=True):
        if step.c is not None:
            weight *= gamma * step.c
        onward = next((term for term in line.terms if term.parts), None)
        error = step.r + (gamma * onward.value if onward else 0.0) - value
        worked.append(step._replace(weight=weight, value=value, onward=onward, amount=error))
        value = line.terms[-1].value  # The line ends with the next step's Q.
    return worked


def _sampled(update: Update, steps: list[BackupStep], estimate: Term | None) -> MultiStep:
    gamma = update.p.gamma
    worked = [step._replace(weight=gamma**i, amount=step.r) for i, step in enumerate(steps)]
    return MultiStep(worked, False, None, estimate, gamma ** len(steps))


def _of_episode(
    update: Update, main: MainUpdate | None, before: Episode, after: Episode
) -> MultiStep:
    """While the episode goes on, only its latest steps are listed."""
    t, progress = update.t, before.progress[0]
    held = after.steps[: progress["held"] + 1]
    first = int((held["alpha"] > 0).argmax()) if main else max(0, len(held) - MOST_STEPS_LISTED)
    start = 1 if main else int(progress["folded"]) + first + 1
    listed = held[first:].tolist()
    arrivals = [*(each[0] for each in listed[1:]), t.s2]
    steps = [
        BackupStep(start + i, s, None if update.of_states else a, r, arrivals[i])
        for i, (s, a, r, *_) in enumerate(listed)
    ]
    estimate = None
    if main and t.discount > 0:  # An episode that was cut off ends in an estimate.
        entry = main.written._replace(s=t.s2, a=0 if update.of_states else t.a2)
        value = float(update.old_and_new(entry.table)[0][entry[1:]])
        estimate = Term(f"{entry.table}(S′)" if update.of_states else "Q(S′,A′)", value, entry)
    return _sampled(update, steps, estimate)._replace(whole_episode=True)
