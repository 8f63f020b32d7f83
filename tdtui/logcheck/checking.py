"""The verdict on a log: right, wrong, or cannot tell.

Where no right program fits, a known mistake that fits makes the log wrong. Failing that, an
innocent cause that the log itself supports makes it undecided. Otherwise it is wrong.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdtui.core.settings import SETTINGS
from tdtui.logcheck.decay import changing_settings
from tdtui.logcheck.done_rows import doubt_about_time_outs
from tdtui.logcheck.doubts import doubt_about
from tdtui.logcheck.episodes import divisions_of, doubt_about_episodes, first_fault
from tdtui.logcheck.finding import Finding, Verdict
from tdtui.logcheck.first_values import (
    first_values_differ,
    is_matched_by_order,
    with_unknown_first_values,
)
from tdtui.logcheck.hypothesis import SCHEDULES, Hypothesis
from tdtui.logcheck.log import Ending, Log
from tdtui.logcheck.mistakes import (
    BOOTSTRAPS_FROM_TERMINAL,
    Diagnosis,
    diagnoses,
    mistake_in_row,
)
from tdtui.logcheck.replay import Outcome, Replay
from tdtui.logcheck.ties import note_on_ties
from tdtui.logcheck.variants import (
    Fit,
    Options,
    choices_for,
    distinct_fits,
    fit_but_for_one_row,
    search,
)

_ROWS_OF_A_FIT = 200
"""Mistakes that do not explain the whole log have to explain at least this much more of it."""
_VALUES_OF_A_FIT = 10
"""So many different values do not fit a hypothesis by chance."""
_MAY_HAVE_DECAYED = "If α had decayed by then, that is no mistake. Add a column `alpha`."


def check_log(log: Log, stated: Hypothesis, knows_actions: bool) -> Finding:
    """Judge a log. `knows_actions` says that the hypothesis has each state's true actions."""
    divisions = divisions_of(replace(log, steps=stated.steps), stated.method)
    choices = choices_for(stated, divisions, knows_actions)
    finding = _judge(log, stated, choices)
    if finding.wrong_value and not finding.mistakes and not finding.is_alone:
        doubt = doubt_about_episodes(log, divisions, finding.wrong_value.step)
        if doubt:
            finding = _undecided(finding.wrong_value, [doubt])
    fault = first_fault(log, divisions[0].steps, stated.method)
    if fault is None or (finding.wrong_row is not None and finding.wrong_row < fault.row):
        return finding
    return Finding(
        verdict=Verdict.WRONG,
        hypothesis=finding.hypothesis,
        right=min(finding.right, _count_compared(finding.hypothesis, fault.row)),
        wrong_row=fault.row,
        mistakes=[fault.words],
    )


def _judge(log: Log, stated: Hypothesis, choices: Sequence[Options]) -> Finding:
    fits = search(stated, choices)
    best = fits[0]
    differing = [fit for fit in fits if fit.outcome.differs]
    if not best.outcome.differs and (best.outcome.reach > 0 or not differing):
        return _without_a_difference(log, best)

    nearly_right = fit_but_for_one_row(stated, choices, differing)
    rivals = [nearly_right] if nearly_right else distinct_fits(differing)
    found = []
    for fit in rivals:
        chain = diagnoses(fit.outcome, choices)
        if chain and not chain[-1].outcome.differs:
            return _wrong(fit, chain[-1])
        found.append(chain)
    best = rivals[0]

    # A row of an unfinished episode may hold the result of an update that is not in the log.
    unfinished = next((fit for fit in fits if not fit.outcome.differs), None)
    if unfinished and _values_between(unfinished.outcome, best.outcome) < _VALUES_OF_A_FIT:
        return _without_a_difference(log, unfinished)
    if nearly_right is None and (finding := _by_innocent_cause(log, stated, choices, rivals)):
        return finding
    diagnosis = None if nearly_right else _most_convincing(best.outcome, found[0])
    if diagnosis is None and (doubt := doubt_about(log, best.outcome)):
        return _undecided(best.outcome, [*best.notes, doubt])
    return replace(_wrong(best, diagnosis), is_alone=nearly_right is not None)


def _by_innocent_cause(
    log: Log, stated: Hypothesis, choices: Sequence[Options], rivals: Sequence[Fit]
) -> Finding | None:
    """Judge a log that shows a changing α or ε, or first values that differ."""
    outcome = rivals[0].outcome
    for fit in rivals:
        if names := changing_settings(fit.outcome):
            return _undecided(outcome, [_ask_for_column(name, stated) for name in names])
    if _first_values_are_in_doubt(log, stated) and all(
        first_values_differ(fit.outcome) for fit in rivals
    ):
        return _with_unknown_first_values(log, outcome, choices)
    return None


def _without_a_difference(log: Log, fit: Fit) -> Finding:
    outcome, hypothesis = fit.outcome, fit.outcome.hypothesis
    notes = [*fit.notes, *_notes_on_endings(log, outcome)]
    if doubt := doubt_about_time_outs(log, outcome):
        notes.append(doubt)
    if not outcome.is_complete:
        notes.append(
            f"The log stops before the updates of its rows from line {log.line(outcome.reach)} on."
            " Log until an episode ends."
        )
    if log.blank.any():
        notes.append(
            f"Line {log.line(int(log.blank.argmax()))} has no q_after. Log it on every row."
        )
    is_a_guess = any(variant.is_a_guess for variant in fit.variants)
    if doubt or is_a_guess or _count_compared(hypothesis, outcome.reach) < len(log.steps):
        return _undecided(outcome, notes)
    first_values = hypothesis.first_values()[hypothesis.steps["state"], hypothesis.steps["action"]]
    if (log.steps["q_after"] == first_values).all():
        notes.append("But no value ever changes in this log, so it proves little. Log more.")
    # The order of named actions is not known.
    if not log.has_named_actions and (note := note_on_ties(hypothesis)):
        notes.append(note)
    return Finding(verdict=Verdict.RIGHT, hypothesis=hypothesis, right=len(log.steps), notes=notes)


def _notes_on_endings(log: Log, outcome: Outcome) -> list[str]:
    endings, notes = outcome.hypothesis.steps["ending"], []
    dones, time_outs = np.count_nonzero(endings == Ending.EITHER), len(outcome.time_outs)
    if dones or log.terminals_by_world:
        counts = {
            "as a terminal state, which the world says it is": log.terminals_by_world,
            "as a terminal state": outcome.terminals,
            "as a time-out": time_outs,
            "as either, which gives the same value": dones - outcome.terminals - time_outs,
        }
        readings = "; ".join(f"{count:,} {words}" for words, count in counts.items() if count)
        notes.append(f"The rows with `done` were read like this: {readings}.")
    if outcome.ends_episode and endings[-1] == Ending.NONE and outcome.hypothesis.shows_episode_end:
        notes.append("This assumes that the last row ends its episode.")
    return notes


def _with_unknown_first_values(log: Log, outcome: Outcome, choices: Sequence[Options]) -> Finding:
    """Judge the rows that do not depend on the first values, since they can still be wrong."""
    hypothesis = outcome.hypothesis
    ask = (
        "The first values seem to differ from pair to pair. Save the table before the first step,"
        ' with np.save("q0.npy", Q), and give --initial-q q0.npy.'
    )
    if hypothesis.first_table is not None:
        ask = (
            "The first values do not fit the table. Its rows and columns are matched with names in"
            " the order in which these first appear. Log the row and column numbers instead."
        )
    rest = _judge(log, with_unknown_first_values(hypothesis), choices)
    if rest.wrong_value is None:
        possible = [_ask_for_column(name, hypothesis) for name in SCHEDULES]
        asks = [note for note in rest.notes if note in possible]
        return _undecided(outcome, [ask, *asks])
    if _MAY_HAVE_DECAYED in rest.notes:  # The first rows, which would show that, were not compared.
        return _undecided(outcome, [ask, _ask_for_column("alpha", hypothesis)])
    note = "The first values are not known, so only rows that do not depend on them were compared."
    mistakes, differing = rest.mistakes, Replay(rest.hypothesis).differing_rows()
    if not mistakes and (hypothesis.steps["ending"][differing] == Ending.TERMINAL).all():
        mistakes = [BOOTSTRAPS_FROM_TERMINAL] if len(differing) > 1 else []
    return replace(rest, notes=[*rest.notes, note], mistakes=mistakes)


def _first_values_are_in_doubt(log: Log, stated: Hypothesis) -> bool:
    if stated.first_table is None:
        return True
    return not stated.adopts_values and is_matched_by_order(log, stated.method)


def _ask_for_column(name: str, stated: Hypothesis) -> str:
    symbol = SETTINGS[name].symbol
    column = f"a column `{name}` with each row's {symbol}"
    if stated.settings[name].is_constant:
        return f"{symbol} seems to change during the run. Add {column}."
    return (
        f"The formula for {symbol}, {stated.settings.show(name)}, does not fit the log, in which"
        f" {symbol} seems to change in another way. Correct it (`episode` and `step` count from"
        f" 0), or add {column}."
    )


def _most_convincing(outcome: Outcome, chain: Sequence[Diagnosis]) -> Diagnosis | None:
    """Of mistakes that explain only part of a log, return those that are no coincidence."""
    convincing, reach = None, outcome.reach
    for diagnosis in chain:
        is_long = diagnosis.outcome.reach >= 4 * reach + _ROWS_OF_A_FIT
        if is_long or (convincing is None and changing_settings(diagnosis.outcome)):
            convincing, reach = diagnosis, diagnosis.outcome.reach
    return convincing


def _undecided(outcome: Outcome, notes: list[str]) -> Finding:
    right = _count_compared(outcome.hypothesis, outcome.reach)
    return Finding(
        verdict=Verdict.CANNOT_TELL, hypothesis=outcome.hypothesis, right=right, notes=notes
    )


def _wrong(fit: Fit, diagnosis: Diagnosis | None) -> Finding:
    outcome = fit.outcome
    if diagnosis is None:
        mistake = mistake_in_row(outcome)
        diagnosis = Diagnosis([mistake] if mistake else [], outcome)
    notes = fit.notes
    stated, used = outcome.hypothesis.settings.alpha, diagnosis.outcome.hypothesis.settings.alpha
    if used.is_constant and used.start < stated.start and outcome.reach > 0:
        notes.append(_MAY_HAVE_DECAYED)
    return Finding(
        verdict=Verdict.WRONG,
        hypothesis=outcome.hypothesis,
        right=_count_compared(outcome.hypothesis, outcome.reach),
        notes=notes,
        wrong_row=outcome.reach,
        wrong_value=outcome,
        mistakes=diagnosis.mistakes,
        explained=diagnosis.outcome.reach,
    )


def _count_compared(hypothesis: Hypothesis, before: int) -> int:
    return int(np.count_nonzero(np.isfinite(hypothesis.precision.rounding[:before])))


def _values_between(first: Outcome, second: Outcome) -> int:
    """Count the different values in the rows that only the second outcome reaches."""
    return len(np.unique(second.hypothesis.steps["q_after"][first.reach : second.reach]))
