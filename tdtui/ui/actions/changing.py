"""Changing a run as it goes: its method, its world and its settings."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tdtui.core.errors import BadInput
from tdtui.course.lesson import Whereabouts
from tdtui.engine.group import check_yoking
from tdtui.engine.setup import Setup, set_up
from tdtui.experiments.study import new_study
from tdtui.methods.registry import Registry
from tdtui.ui.context import Context
from tdtui.ui.dialogs.prompts import Entry, Picker, Prompt
from tdtui.ui.keymap import ActionGroup, Key, WhileBusy
from tdtui.ui.presentation import setting_named
from tdtui.worlds.catalogue import built_in_worlds, load_world

GROUP = ActionGroup("Changing")


@GROUP.action(Key("a", "method", "Swap the method, keeping Q", ranks=(1, 4)))
async def pick_method(context: Context) -> None:
    trainer = context.trainer
    title = "Method"
    if context.view.side_by_side(trainer, context.experiments.design):
        title = f"Method of pane {trainer.focus + 1}"
    picker = Picker(
        title,
        hint="Pick with ↓ ↑, or type. What has been learnt is kept.",
        accept=partial(swap_method, context),
        entries=method_entries(context.methods),
        current=trainer.setup.method.name,
    )
    await context.host.open_dialog(picker)


async def swap_method(context: Context, text: str) -> None:
    """Give the focused pane a method such as "sarsa:alpha=0.1", or raise BadInput."""
    trainer = context.trainer
    old = trainer.setup
    new = old.with_method(*context.methods.parse(text))
    check_still_yokable(context, trainer.setups, {trainer.focus: new})
    trainer.change({trainer.focus: new})
    context.say(f"{new.describe_swap(old)} {new.warning or ''}".strip(), trouble=bool(new.warning))


@GROUP.action(Key("w", "world", "Start in another world", ranks=(1, 6)))
async def pick_world(context: Context) -> None:
    picker = Picker(
        "World",
        hint="Pick with ↓ ↑, or type a map's path, random:SIZE or a Gymnasium id.",
        accept=partial(swap_world, context),
        entries=[Entry(name, summary, name) for name, summary in built_in_worlds().items()],
        current=context.trainer.setup.world.name,
    )
    await context.host.open_dialog(picker)


async def swap_world(context: Context, name: str) -> None:
    """Start the panes afresh in another world, or raise BadInput."""
    before = context.trainer.setups
    world = await asyncio.to_thread(load_world, name)
    context.methods.check_names_in(world)
    after = [setup.with_world(world) for setup in before]
    study = new_study([set_up(world, None, {})] if context.trainer.missing else after)
    bookmark = context.view.bookmark  # Another world is one more way to wander off a page.
    bookmark = bookmark and replace(bookmark, whereabouts=Whereabouts.AWAY)
    context.open_study(replace(study, bookmark=bookmark))
    warnings = [setup.warning for setup in after if setup.warning]
    for old, new in zip(before, after, strict=True):
        if new.method is not old.method:
            warnings.append(f"{old.method.title} cannot run here, so {new.method.title} does.")
    context.warn(warnings[0] if warnings else "")


@GROUP.action(
    Key(
        "tab",
        "setting",
        "Select the next setting",
        arguments=(1,),
        ranks=(2, 4),
        while_busy=WhileBusy.LOOKS,
    ),
    Key(
        "shift+tab",
        "previous",
        "Select the previous setting",
        arguments=(-1,),
        while_busy=WhileBusy.LOOKS,
    ),
)
def select(context: Context, direction: int) -> None:
    view = context.view
    names = list(view.panes_by_setting(context.trainer))
    view.selected_setting = names[(names.index(view.selected_setting) + direction) % len(names)]
    setting = setting_named(view.selected_setting, context.trainer.setups)
    context.say(f"{setting.help} [ ] nudge · enter type")


@GROUP.action(
    Key(
        "[",
        "lower",
        "Lower the selected setting",
        names=["left_square_bracket"],
        arguments=(-1,),
        ranks=(6, 8),
    ),
    Key(
        "]",
        "raise",
        "Raise the selected setting",
        names=["right_square_bracket"],
        arguments=(1,),
        ranks=(6, 8),
    ),
)
async def nudge(context: Context, direction: int) -> None:
    name = context.view.selected_setting
    kind = setting_named(name, context.trainer.setups).kind
    try:
        await change_setting(context, name, lambda value: kind.nudge(value, direction))
    except BadInput as error:
        context.warn(str(error))


@GROUP.action(Key("enter", "type", "Type a value or a schedule for it", ranks=(7, 8)))
async def type_setting(context: Context) -> None:
    view, trainer = context.view, context.trainer
    setting = setting_named(view.selected_setting, context.trainer.setups)

    async def accept(text: str) -> None:
        await change_setting(context, setting.name, lambda _: setting.parse(text))

    pane = view.panes_by_setting(trainer)[setting.name][0]
    prompt = Prompt(
        setting.name,
        hint=f"{setting.help}\nType {setting.kind.describe()}.",
        accept=accept,
        value=trainer.setups[pane].settings.show(setting.name),
    )
    await context.host.open_dialog(prompt)


@GROUP.action()
async def click_setting(context: Context, name: str) -> None:
    context.view.selected_setting = name
    context.acknowledge()
    await type_setting(context)


async def change_setting(context: Context, name: str, new_value: Callable[[Any], Any]) -> None:
    """Change a setting in each pane that the keys reach, given its value there."""
    setups = context.trainer.setups
    panes = context.view.panes_by_setting(context.trainer).get(name, [])

    def changed() -> dict[int, Setup]:
        return {
            pane: setups[pane].with_values({name: new_value(setups[pane].settings[name])})
            for pane in panes
        }

    changes = await asyncio.to_thread(changed)  # A new chance of slipping rebuilds the table.
    check_still_yokable(context, setups, changes)
    context.trainer.change(changes)
    if setting_named(name, context.trainer.setups).at_restart:
        context.say(f"A new {name} takes effect at a restart: press r.")
    elif fates := _fates_of_values(setups, changes):
        context.say(fates)
    else:
        context.acknowledge()


def _fates_of_values(before: Sequence[Setup], changes: Mapping[int, Setup]) -> str:
    """Say what a change of features does to what has been learnt, and to other settings."""
    sentences = []
    for pane, new in changes.items():
        if not new.has_the_features_of(before[pane]):
            keeps = new.settings.features.is_a_table
            fate = "the values carry over" if keeps else "the values start afresh"
            defaults = new.describe_moved_defaults(before[pane])
            sentences.append(f"With {new.settings.show('features')} {fate}.{defaults}")
    return " ".join(dict.fromkeys(sentences))


def check_still_yokable(
    context: Context, setups: Sequence[Setup], changes: Mapping[int, Setup]
) -> None:
    """Raise BadInput if the panes are yoked, and could not be with these changed or added."""
    if context.trainer.yoked:
        by_pane = {**dict(enumerate(setups)), **changes}
        check_yoking(list(by_pane.values()))


def method_entries(methods: Registry) -> list[Entry]:
    """Return every method, for a picker."""
    return [Entry(name, method.summary, name) for name, method in methods.items()]
