"""Saying why a run stopped."""

import math

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.scheduled import show_value
from tdtui.core.schedules import is_in_range, value_at
from tdtui.core.settings import SCHEDULED
from tdtui.engine.arguments import Status
from tdtui.engine.run import Run


def why_it_stopped(run: Run) -> str:
    """Say what has settled, or name the cause of values that have left all bounds."""
    if run.broken and not run.simulation.fault:
        title = run.setup.method.title
        return f"An episode ended at step {run.step:,}, and {title} is for tasks that never end."
    if run.broken:
        return f"The environment failed at step {run.step:,}: {run.simulation.fault}."
    if fault := run.setup.method.fault(run.agent, run.params):
        return f"The rule failed at step {run.step:,}: {fault}."
    if run.status == Status.OUT_OF_RANGE:
        return _why_out_of_range(run)
    if run.diverged and run.setup.method.own and np.isnan(run.by_state.Q).any():
        return (
            f"The rule made a value that is not a number at step {run.step:,}. "
            "Look for 0/0, the logarithm or root of a negative number, or −∞ times 0."
        )
    if run.diverged:
        cause, remedy = run.setup.why_values_diverged(run.params)
        beyond = precise(run.loop_settings.bound)
        return f"Values diverged beyond {beyond} at step {run.step:,}: {cause}. Try {remedy}."
    return run.setup.method.display.why_settled(run.episode, run.params)


def _why_out_of_range(run: Run) -> str:
    step = run.step - 1
    episode = run.episode - int(run.at["episode_start"] == run.step)
    values = {name: value_at(run.timetable(name), step, episode) for name in SCHEDULED}
    name = next(name for name in SCHEDULED if not is_in_range(run.timetable(name), values[name]))
    (least, most), formula = run.setup.settings.range_of(name), run.setup.settings.show(name)
    remedy = f"min({most:g}, {formula})" if values[name] > most else f"max({least:g}, {formula})"
    advice = "" if math.isnan(values[name]) else f" Try {remedy}."
    return (
        f"The formula for {name} left its range, {least:g} to {most:g}: at step {step:,}, in "
        f"episode {episode:,}, it is {show_value(values[name])}.{advice}"
    )
