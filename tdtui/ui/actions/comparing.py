"""Comparing runs: panes side by side, and the many seeds behind them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tdtui.core.errors import BadInput, quote
from tdtui.engine.group import MOST_PANES, check_yoking
from tdtui.engine.setup import Setup, set_up
from tdtui.experiments.experiment import Design, Experiment, design_from
from tdtui.ui.actions.changing import check_still_yokable, method_entries
from tdtui.ui.actions.looking import act
from tdtui.ui.context import Context
from tdtui.ui.dialogs.prompts import Picker, Prompt
from tdtui.ui.dialogs.results import ResultsPage
from tdtui.ui.keymap import NOT_IN_FOOTER, ActionGroup, Key, WhileBusy

GROUP = ActionGroup("Comparing")

_ONE_PANE = "That takes two panes: press c to add one, or f to fork this one."
_FULL = f"There is room for {MOST_PANES} panes: C closes one."
_NUMBER_WITH_UNIT = re.compile(r"(\d[\d,._e+]*?)[\s,]*(episode|step|run)s?\b")


@GROUP.action(Key("c", "compare", "Add a pane with another method", ranks=(1, 3)))
async def compare(context: Context) -> None:
    setups = context.trainer.setups
    if len(setups) == MOST_PANES:
        context.say(_FULL)
        return
    entries = method_entries(context.methods)
    shown = {setup.method.name for setup in setups}
    picker = Picker(
        "Compare with",
        hint="Pick with ↓ ↑, or type NAME:SETTING=VALUE. It catches up from the same seed.",
        accept=partial(add_pane, context),
        entries=entries,
        current=next(entry.name for entry in entries if entry.name not in shown),
    )
    await context.host.open_dialog(picker)


async def add_pane(context: Context, method: str) -> None:
    """Add a pane with a method such as "sarsa:alpha=0.1", or raise BadInput."""
    trainer = context.trainer
    count = len(trainer.setups)
    new_method, own_choices = context.methods.parse(method)
    setup = set_up(
        trainer.setup.world, new_method, {**_common_choices(trainer.setups), **own_choices}
    )
    check_still_yokable(context, trainer.setups, {count: setup})
    trainer.regroup(range(count), trainer.yoked, newcomer=setup)
    trainer.focus = len(trainer.setups) - 1
    context.view.all_panes = True
    warning = setup.warning or ""
    first_step = trainer.timeline.checkpoints.first_step
    if first_step and not warning:
        warning = f"This run goes back only to step {first_step:,}, so the new pane begins there."
    _say_and_repaint(context, warning, trouble=True)


@GROUP.action(Key("f", "fork", "Copy this pane as it stands, to try a change", ranks=(5, 3)))
def fork(context: Context) -> None:
    trainer = context.trainer
    count, source = len(trainer.setups), trainer.focus
    if count == MOST_PANES:
        context.warn(_FULL)
        return
    try:
        check_still_yokable(context, trainer.setups, {count: trainer.setup})
    except BadInput as error:
        context.warn(str(error))
        return
    trainer.keep_panes([*range(count), source])
    trainer.focus = count
    context.view.all_panes = False
    message = f"Pane {count + 1} is pane {source + 1} up to here. Now change it: [ ] or a."
    _say_and_repaint(context, message)


@GROUP.action(Key("C", "close", "Close this pane", ranks=(NOT_IN_FOOTER, 3)))
def close_pane(context: Context) -> None:
    """Close the selected pane. With only one left, close the lesson or the sweep around it."""
    trainer, view = context.trainer, context.view
    others = [pane for pane in range(len(trainer.setups)) if pane != trainer.focus]
    if not others:
        context.pages.close()
        context.experiments.design = replace(context.experiments.design, sweep={}, world=None)
    elif view.all_panes:
        context.say(f"First say which pane to close: press 1 to {len(trainer.setups)}.")
        return
    else:
        trainer.keep_panes(others)
        view.all_panes = True
    _say_and_repaint(context)


@GROUP.action(
    Key(
        "1-4",
        "pane",
        "Select a pane, to change it alone; 0 changes all",
        family={str(number): (number,) for number in range(10)},
        ranks=(NOT_IN_FOOTER, 1),
    )
)
def digit(context: Context, number: int) -> None:
    """Select a pane or, while steering, take an action. There 0 stands for the tenth."""
    if context.view.steering:
        act(context, (number - 1) % 10)
    elif number == 0:
        context.view.all_panes = True
        _say_and_repaint(context)
    else:
        select_pane(context, number - 1)


@GROUP.action()
def select_pane(context: Context, pane: int) -> None:
    count = len(context.trainer.setups)
    if count > 1 and pane < count:
        context.trainer.focus = pane
        context.view.all_panes = False
        context.show_frames()
    _say_and_repaint(context)


@GROUP.action(Key("d", "diff", "Show how the others differ from it", ranks=(NOT_IN_FOOTER, 3)))
def toggle_differences(context: Context) -> None:
    trainer, view = context.trainer, context.view
    view.differences = not view.differences and len(trainer.setups) > 1
    message = ""
    if len(trainer.setups) == 1:
        message = _ONE_PANE
    elif view.differences:
        message = (
            f"Each other pane minus pane {trainer.focus + 1}: green is higher and purple lower. "
            "Arrows remain where it would act otherwise."
        )
    _say_and_repaint(context, message)


@GROUP.action(
    Key("y", "yoke", "Yoke the panes: all learn from pane 1's steps", ranks=(NOT_IN_FOOTER, 1))
)
def toggle_yoke(context: Context) -> None:
    trainer = context.trainer
    if len(trainer.setups) == 1:
        context.warn(_ONE_PANE)
        return
    if trainer.yoked:
        trainer.regroup(range(len(trainer.setups)), yoked=False)
        _say_and_repaint(context, "Each acts for itself.")
        return
    try:
        order = _order_for_yoking(trainer.setups)
    except BadInput as error:
        context.warn(str(error))
        return
    trainer.regroup(order, yoked=True)
    message = _describe_yoking(trainer.setups)
    if order[0]:
        message = f"{trainer.setups[0].method.title} can only lead, so it is now pane 1. {message}"
    _say_and_repaint(context, message)


@GROUP.action(
    Key("k", "curve", "Measure the many seeds by the next metric", ranks=(NOT_IN_FOOTER, 2))
)
def next_metric(context: Context) -> None:
    experiments = context.experiments
    message = ""
    if experiment := experiments.experiment:
        later = [metric for metric in experiment.metrics if metric > experiment.metric]
        metric = later[0] if later else next(iter(experiment.metrics))
        experiments.design = replace(experiments.design, metric=metric)
    elif experiments.fault:
        experiments.design = replace(experiments.design, metric=None)
    else:
        message = "Press t for many seeds, or c."
    _say_and_repaint(context, message)


@GROUP.action(
    Key(
        "t",
        "table",
        "Show the many seeds' results in full",
        ranks=(6, 1),
        while_busy=WhileBusy.LOOKS,
    )
)
async def show_results(context: Context) -> None:
    await context.host.open_dialog(ResultsPage(context.experiments, context.perform))
    _say_and_repaint(context)


@GROUP.action()
async def set_length(context: Context) -> None:
    """Ask how long the many seeds run, and how many there are."""

    async def accept(text: str) -> None:
        design = _with_length(context.experiments.design, text)
        Experiment(context.trainer.setups, design)  # It finds whatever does not go together.
        context.experiments.design = design
        context.painter.paint_soon()

    hint = "Such as 2000 episodes, or 8000 steps, or 500 episodes 100 runs."
    prompt = Prompt("How long, and how many", hint, accept)
    await context.host.open_dialog(prompt, on_close=context.painter.paint_soon)


def _say_and_repaint(context: Context, message: str = "", trouble: bool = False) -> None:
    context.say(message, trouble)
    context.painter.paint_soon()


def _with_length(design: Design, text: str) -> Design:
    """Return a design with a length such as "500 episodes 100 runs"."""
    found = _NUMBER_WITH_UNIT.findall(text.lower())
    if not found:
        raise BadInput(f"expected numbers with their units, not {quote(text)}")
    asked = design_from({f"{unit}s": number.replace(",", "") for number, unit in found}, None, {})
    if asked.episodes or asked.steps:
        world = design.world if asked.steps else None
        design = replace(design, episodes=asked.episodes, steps=asked.steps, world=world)
    return replace(design, runs=asked.runs or design.runs)


def _common_choices(setups: Sequence[Setup]) -> dict[str, object]:
    """Return what the user chose alike for every pane."""
    first, *others = (setup.chosen for setup in setups)
    return {
        name: value
        for name, value in first.items()
        if all(other.get(name) == value for other in others)
    }


def _order_for_yoking(setups: Sequence[Setup]) -> list[int]:
    """Return the panes with the first one that can lead in front, or raise why pane 1 cannot."""
    refusals = []
    for leader in range(len(setups)):
        order = [leader, *(pane for pane in range(len(setups)) if pane != leader)]
        try:
            check_yoking([setups[pane] for pane in order])
        except BadInput as refusal:
            refusals.append(refusal)
        else:
            return order
    raise refusals[0]


def _describe_yoking(setups: Sequence[Setup]) -> str:
    told = "From step 0, all are fed pane 1's steps: s shows their updates on one transition."
    on_policy = [setup.method.title for setup in setups[1:] if not setup.method.off_policy]
    if on_policy:
        names = " and ".join(dict.fromkeys(on_policy))
        return f"{told} Being on-policy, {names} now learns pane 1's values, not its own policy's."
    return f"{told} Off-policy methods keep their aim, as long as pane 1 tries everything."
