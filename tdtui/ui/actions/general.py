"""The app itself: the command palette, the help, messages and quitting."""

from tdtui.core.errors import unknown
from tdtui.ui.context import Context
from tdtui.ui.dialogs.prompts import Entry, Picker
from tdtui.ui.keymap import ActionGroup, Key, WhileBusy, call_of
from tdtui.ui.presentation import setting_named

GROUP = ActionGroup("The rest")


@GROUP.action(
    Key(
        ":", "commands", "Search all commands and settings", names=["colon", "ctrl+p"], ranks=(7, 8)
    )
)
async def palette(context: Context) -> None:
    entries = [
        Entry(key.shown, key.help, key.call)
        for key in context.keymap.keys
        if key.call not in ("palette", "")
    ]
    for name in context.view.panes_by_setting(context.trainer):
        entries.append(
            Entry(
                name,
                setting_named(name, context.trainer.setups).help,
                call_of("click_setting", name),
            )
        )

    async def accept(call: str) -> None:
        if call not in (entry.answer for entry in entries):
            raise unknown("command", call, (entry.name for entry in entries))
        picker.action_close()  # The command may open a dialog of its own.
        await context.perform(call)

    picker = Picker("Commands", "Type to search.", accept, entries)
    await context.host.open_dialog(picker)


@GROUP.action(
    Key(
        "?",
        "help",
        "Show the keys, and what is on screen",
        names=["question_mark"],
        ranks=(0, 0),
        while_busy=WhileBusy.LOOKS,
    )
)
async def show_help(context: Context) -> None:
    from tdtui.ui.dialogs.help import Help  # The first frame need not wait for Rich's tables.

    await context.host.open_dialog(
        Help(context.keymap, context.trainer.setup, context.view.bookmark)
    )


# Quitting carries out the orders that are left, and must work even if a step never ends.
@GROUP.action(
    Key(
        "q",
        "quit",
        "Quit and keep the run; so does ctrl+c",
        ranks=(0, 0),
        while_busy=WhileBusy.NEVER_WAITS,
    )
)
def quit_app(context: Context) -> None:
    context.host.quit()


@GROUP.action()
def dismiss_message(context: Context) -> None:
    context.acknowledge()
