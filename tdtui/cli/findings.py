"""What `tdtui check` prints."""

from typing import Any

import numpy as np

from tdtui.core.errors import printable
from tdtui.core.numbers import json_numbers
from tdtui.core.types import NO_ACTION
from tdtui.homework.checking import Finding
from tdtui.homework.reading import Log
from tdtui.training.explaining.working import the_update
from tdtui.worlds.layout import Action, Drawing, Layout

_UNTOLD = ("policy", "max-steps", "seed", "trace-cutoff")
_MOST_LINES = 40


def finding_as_json(log: Log, finding: Finding) -> dict[str, Any]:
    row = finding.checked if finding.wrong else None
    values = [np.nan if row is None else log.steps[row]["q_after"], finding.expected]
    return {
        "method": finding.setup.method.name,
        "settings": _settings(finding),
        "rows": len(log.steps),
        "right": finding.checked,
        "wrong_line": None if row is None else int(log.lines[row]),
        **dict(zip(("theirs", "expected"), json_numbers(np.array(values)), strict=True)),
        "mistakes": finding.mistakes,
        "notes": finding.notes,
    }


def finding_as_text(log: Log, finding: Finding) -> str:
    method, rows, row = finding.setup.method, len(log.steps), finding.checked
    against = f"{method.title} with {', '.join(map(' '.join, _settings(finding).items()))}"
    if not finding.wrong:
        count = f"All {rows:,}" if row == rows else f"The first {row:,} of {rows:,}"
        return "\n".join([f"{count} updates are right for {against}.", *finding.notes])
    _, _, s, a, r, s2, a2, terminated, truncated, theirs = log.steps[row].item()
    names = [printable(name)[:40] for name in log.states]
    ending = ", terminated" * terminated + ", truncated" * truncated
    lines = [
        f"Line {log.lines[row]:,} is wrong for {against}. The {row:,} before it are right.",
        "",
        f"  S {names[s]}, A {a}, R {r:g}, S′ {names[s2]}"
        + f", A′ {a2}" * (a2 != NO_ACTION)
        + ending,
    ]
    if update := finding.update:
        actions = tuple(Action(str(a), f"a{a}") for a in range(update.before.Q.shape[1]))
        nothing = np.zeros((0, 0), np.int64)
        layout = Layout(
            nothing, nothing.astype(str), nothing, actions, nothing, Drawing.GRAPH, names
        )
        working = ["".join(words.text for words in line) for line in the_update(update, layout)]
        lines += [f"  {line}" for line in working[-_MOST_LINES:]]
        lines += ["", f"  right: {finding.expected:.12g}", f"  yours: {theirs:.12g}"]
    lines += [""] * bool(finding.notes) + finding.notes
    if not finding.mistakes:
        return "\n".join(
            [*lines, "", "It fits no known mistake. Are those your settings, and did Q start at 0?"]
        )
    lines += ["", *(f"Mistake: {mistake}." for mistake in finding.mistakes)]
    if update and finding.explained > row:
        reach = (
            "the whole log"
            if finding.explained == rows
            else f"the log up to line {log.lines[finding.explained - 1]:,}"
        )
        lines.append(f"That explains {reach}.")
    return "\n".join(lines)


def _settings(finding: Finding) -> dict[str, str]:
    setup = finding.setup
    reads_epsilon = "target" in setup.in_use and (
        setup.method.uses_ratios or setup.settings.target != "greedy"
    )
    untold = (*_UNTOLD, *["epsilon"] * (not reads_epsilon))
    return {name: setup.settings.show(name) for name in setup.in_use if name not in untold}
