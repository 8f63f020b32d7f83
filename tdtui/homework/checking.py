"""The verdict on a log: the first step that is wrong, and what would explain it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.settings import Values
from tdtui.core.types import NO_ACTION, Flags, Records
from tdtui.homework.mistakes import Suspect, harmless, readings, suspects
from tdtui.homework.reading import Log
from tdtui.homework.replay import Precision, Replay, Theory, best_replay, precision_of, step_of
from tdtui.methods.method import Method, Task
from tdtui.training.frames import Choice, Update
from tdtui.training.plan import for_pair, params_at
from tdtui.training.setup import Setup

_UNDETERMINED = {
    "double-q": "a coin decides which of its tables learns",
    "dyna-q": "it plans with steps that it draws at random",
    "neural-sarsa": "its values depend on the network's first weights",
}
_HANGS_ON_TIES = ("q-lambda", "tree-backup")
_MOST_PAIRS, _MOST_MISTAKES = 20_000_000, 3
_ROWS_OF_A_FIT = 200
"""A theory that does not fit the whole log has to get at least this much further."""
_ROWS_TO_SIFT, _ROWS_FOR_TIES, _FEWEST_TIES = 5000, 2000, 20
_CLIFF_START, _CLIFF_FALL = "36", -100


@dataclass(frozen=True)
class Finding:
    setup: Setup
    checked: int
    """How many rows are right, from the first."""
    wrong: bool = False
    update: Update | None = None
    """The right one, if it is the next row's value that is wrong."""
    mistakes: list[str] = field(default_factory=list)
    explained: int = 0
    """How many rows are as those mistakes would make them."""
    notes: list[str] = field(default_factory=list)
    expected: float = np.nan


def check_method(method: Method, chosen: Values) -> None:
    if method.task is Task.PLANNING:
        raise BadInput(f"{method.title} takes no steps in the world, so it has no log")
    if method.name in _UNDETERMINED and not (method.name == "dyna-q" and chosen.get("n") == 0):
        raise BadInput(f"a log does not determine {method.title}: {_UNDETERMINED[method.name]}")


def check_log(log: Log, method: Method, chosen: Values, offered: Flags | None = None) -> Finding:
    """`offered`, if it is known, has the actions of each of the log's states."""
    steps, precision = _with_next_actions(log.steps), precision_of(log.steps)
    shape = len(log.states), int(max(steps["action"].max(), steps["next_action"].max())) + 1
    if shape[0] * shape[1] > _MOST_PAIRS or (method.name == "batch-td" and shape[0] > 1024):
        raise BadInput(f"the log has too many states and actions: {shape[0]:,} and {shape[1]:,}")
    actions = np.ones(shape, bool) if offered is None else offered
    theory = Theory(method, {"trace-cutoff": 0.0, **chosen}, steps, actions)
    if "n" in theory.setup.in_use and (
        refusal := method.refusal(theory.setup.world, theory.setup.settings)
    ):
        raise BadInput(f"{method.title} cannot run: {refusal}")
    theory, notes = _most_charitable(theory, precision, offered is not None)
    outcome, trusting = best_replay(theory, precision)
    row, fault = _first_fault_of_order(log, method)
    if fault and row <= outcome.right:
        return Finding(theory.setup, row, True, None, [fault], len(steps))
    if outcome.right == len(steps):
        if (steps["q_after"] == theory.setup.settings.initial_q).all():
            notes.append("But no value ever changes in this log, so it proves little. Log more.")
        return Finding(theory.setup, len(steps), notes=notes + _note_on_ties(theory, precision))

    mistakes, explained = _diagnose(theory, precision, outcome.right)
    hangs = method.name in _HANGS_ON_TIES or method.uses_ratios
    if explained < len(steps) and hangs and precision.coarse and outcome.near_tie:
        doubt = "The rest cannot be checked: this method asks which action is greedy, and rounding"
        return Finding(
            theory.setup,
            outcome.right,
            notes=[f"{doubt} may have decided a tie. Log float64 in full."],
        )
    (replay := Replay(theory, precision, trusting)).run(outcome.at)
    update = _update_at(replay, outcome.at)
    mistakes = mistakes or _of_this_row(replay, update)
    return Finding(
        theory.setup, outcome.right, True, update, mistakes, explained, notes, outcome.value
    )


def _most_charitable(
    theory: Theory, precision: Precision, exact_world: bool
) -> tuple[Theory, list[str]]:
    """Return the right way to learn that fits the log best, and what it takes for granted."""

    def reach(theory: Theory) -> int:
        return best_replay(theory, precision)[0].right

    rows = len(theory.steps)
    if reach(theory) == rows:
        return theory, []
    ways = [Suspect("", theory), *readings(theory)]
    for way in ways:
        for words, fitted in chain(
            [Suspect("", way.theory)], _harmless_chains(way.theory, exact_world)
        ):
            if reach(fitted) == rows:
                return fitted, [
                    f"That takes it that {' and that '.join(filter(None, [way.words, words]))}."
                ]
    best = max(ways, key=lambda way: reach(way.theory))
    return best.theory, [f"That takes it that {best.words}."] * bool(best.words)


def _harmless_chains(theory: Theory, exact_world: bool) -> Iterator[Suspect]:
    """Yield each harmless difference and, for Monte Carlo, each with a second one."""
    firsts = list(harmless(theory, exact_world))
    yield from firsts
    for first in firsts:
        for second in harmless(first.theory, True) if "visit" in theory.setup.in_use else ():
            yield Suspect(f"{first.words} and that {second.words}", second.theory)


def _with_next_actions(steps: Records) -> Records:
    """Where A′ is left empty, it is the action of the next row."""
    steps, going = steps.copy(), (steps["terminated"] | steps["truncated"])[:-1] == 0
    blank = going & (steps["next_action"][:-1] == NO_ACTION)
    steps["next_action"][:-1][blank] = steps["action"][1:][blank]
    steps["next_action"][steps["terminated"] != 0] = NO_ACTION
    return steps


def _first_fault_of_order(log: Log, method: Method) -> tuple[int, str]:
    """Find what is wrong whatever the values are."""
    steps, after = log.steps[:-1], log.steps[1:]
    going = (steps["terminated"] | steps["truncated"]) == 0
    chosen = going & (steps["next_action"] != NO_ACTION) & method.looks_ahead
    start = log.states.index(_CLIFF_START) if _CLIFF_START in log.states else -1
    fell = (steps["reward"] == _CLIFF_FALL) & (steps["next_state"] == start)
    faults = {
        "A′ is not the action taken: it is drawn again before acting": chosen
        & (steps["next_action"] != after["action"]),
        "the next step does not start from S′": going & (steps["next_state"] != after["state"]),
        "a cliff fall ends the episode, where it should only lead back to the start": fell
        & (steps["terminated"] != 0),
    }
    found = [(int(where.argmax()), words) for words, where in faults.items() if where.any()]
    return min(found, default=(0, ""))


def _diagnose(theory: Theory, precision: Precision, row: int) -> tuple[list[str], int]:
    """Name up to three mistakes that explain the log, and say how many rows they explain."""
    rows, mistakes, reach = len(theory.steps), list[str](), row
    settled = list[str](), row

    def reach_of(suspect: Suspect, most: int) -> int:
        part = replace(suspect.theory, steps=suspect.theory.steps[:most])
        return best_replay(part, precision)[0].right

    while reach < rows and len(mistakes) < _MOST_MISTAKES:
        sifted = min(rows, reach + _ROWS_TO_SIFT)
        reaches = [(reach_of(s, sifted), s) for s in suspects(theory, precision, reach)]
        reaches = [(reach_of(s, rows) if got == sifted < rows else got, s) for got, s in reaches]
        further, best = max(reaches, key=lambda pair: pair[0], default=(0, None))
        if best is None or further <= reach:
            break
        theory, mistakes, reach = best.theory, [*mistakes, best.words], further
        if reach == rows or reach >= 4 * settled[1] + _ROWS_OF_A_FIT:
            settled = mistakes, reach
    return settled


def _update_at(replay: Replay, row: int) -> Update:
    steps, before = replay.steps, deepcopy(replay.agent)
    p = params_at(replay.plan, row, int(steps[row]["episode"]))
    t = step_of(steps, row, p)
    t = t._replace(s=int(t.s), a=int(t.a), r=float(t.r), s2=int(t.s2), a2=int(t.a2))
    if steps[row]["next_action"] == NO_ACTION:
        t = t._replace(a2=int(before.Q[t.s2].argmax()))
    before.visits[t.s, t.a] += 1
    p, after = for_pair(p, before, t.s, t.a), deepcopy(before)
    with np.errstate(all="ignore"):
        replay.method.rule(after, t, p)
    choice = Choice(t.a, before.Q[t.s].copy(), None)
    return Update(
        row + 1, replay.method, before, after, t, p, bool(steps[row]["terminated"]), choice, None
    )


def _of_this_row(replay: Replay, update: Update) -> list[str]:
    """Say what one row suggests, where no theory fits the rows after it."""
    row, t = replay.row, update.t
    if not np.isfinite(replay.steps[row]["q_after"]):
        return ["the value is not a number, as after an overflow or a division by 0"]
    if (
        replay.method.family != "monte-carlo"
        and replay.method.looks_ahead
        and t.discount
        and replay.fitting_next_action(row) is not None
    ):
        return ["A′ is not the action taken: the target reads another one"]
    return []


def _note_on_ties(theory: Theory, precision: Precision) -> list[str]:
    """Always taking the first of tied actions is no wrong update, but it keeps an agent stuck."""
    replay, firsts, fair = Replay(theory, precision, False), list[bool](), list[float]()
    for row, step in enumerate(theory.steps[:_ROWS_FOR_TIES]):
        # An action that is chosen ahead is chosen before the last step's update.
        if replay.run(chosen_at := max(0, row - theory.method.looks_ahead)).right < chosen_at:
            break
        values = replay.agent.Q[step["state"]]
        if len(tied := np.flatnonzero(values == values.max())) > 1 and step["action"] in tied:
            firsts.append(step["action"] == tied[0])
            fair.append(1 / len(tied))
    surplus = sum(firsts) - sum(fair)
    if len(firsts) < _FEWEST_TIES or surplus < max(0.3 * len(firsts), 2.5 * np.sqrt(len(firsts))):
        return []
    share = f"{sum(firsts)} of {len(firsts)} times"
    return [f"Ties go to the first action ({share}), as argmax does. Draw among tied actions."]
