"""Moving through time: pausing, stepping, going back, running until, and the speed."""

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.kinds import Number
from tdtui.engine.breakpoints import StopOn
from tdtui.experiments.study import new_study
from tdtui.timeline import searches
from tdtui.timeline.searches import CONDITIONS
from tdtui.ui.context import Context
from tdtui.ui.dialogs.prompts import Entry, Picker, Prompt
from tdtui.ui.keymap import ActionGroup, Key, WhileBusy

GROUP = ActionGroup("Running")

_POSITION = Number(0, 10**15, whole=True)
_ERROR_SIZE = Number(0, 1e15)


@GROUP.action(Key("space", "pause", "Pause or run", ranks=(0, 0), while_busy=WhileBusy.INTERRUPTS))
def toggle_pause(context: Context) -> None:
    context.trainer.toggle_pause()
    context.view.steering = False
    context.acknowledge()


@GROUP.action(Key("s", "step", "Take one step", ranks=(0, 0), in_explanation=True))
def step(context: Context) -> None:
    context.trainer.step()
    context.acknowledge()


@GROUP.action(
    Key("e", "episode", "Go to the end of the episode or sweep", ranks=(2, 5), in_explanation=True)
)
def finish_episode(context: Context) -> None:
    if not context.trainer.setup.has_episodes:
        context.say("No episode of this world ends. Set a limit, or press space to run.")
        return
    context.trainer.finish_episode()
    context.acknowledge()


@GROUP.action(Key("b", "back", "Undo one step", ranks=(0, 0), in_explanation=True))
def back(context: Context) -> None:
    context.trainer.search(lambda timeline: searches.go_to_step(timeline, timeline.run.step - 1))
    context.acknowledge()


@GROUP.action(Key("B", "episode back", "Go back to the start of an episode", in_explanation=True))
def back_an_episode(context: Context) -> None:
    context.trainer.search(searches.go_back_an_episode)
    context.acknowledge()


@GROUP.action(Key("g", "go to", "Go to any step or episode by number", ranks=(5, 7)))
async def ask_where_to_go(context: Context) -> None:
    async def accept(text: str) -> None:
        go_to(context, text)

    hint = "A step, such as 1200, or the start of an episode, such as e 30."
    await context.host.open_dialog(Prompt("Go to", hint, accept))


def go_to(context: Context, position: str) -> None:
    """Go to a position such as "1200" or "e 30", or raise BadInput."""
    text = position.lower()
    # An "e" at the start is for an episode, and anywhere else it may be part of a number.
    unit = "e" if text.startswith("e") else text.rstrip("0123456789.,_e+- ")
    if not any(word.startswith(unit) for word in ("step", "episode", "sweep")):
        raise BadInput(f"expected a step or an episode, not {quote(position)}")
    by_episode = unit.startswith(("e", "sw"))
    digits = text.lstrip("abcdefghijklmnopqrstuvwxyz ").replace(",", "")
    number = int(_POSITION.parse("an episode" if by_episode else "a step", digits))
    if by_episode and not context.trainer.setup.has_episodes:
        raise BadInput("no episode of this world ends")
    go = searches.go_to_episode if by_episode else searches.go_to_step
    context.trainer.search(lambda timeline: go(timeline, number))
    context.acknowledge()


@GROUP.action(Key("u", "until", "Run until something happens", ranks=(3, 1)))
async def pick_condition(context: Context) -> None:
    async def accept_size(text: str) -> None:
        run_until(context, "error", _ERROR_SIZE.parse("the size", text))

    async def accept(text: str) -> None:
        name, _, size = text.lower().partition(" ")
        _check_condition(context, name)
        if CONDITIONS[name].kind != StopOn.TD_ERROR:
            run_until(context, name)
        elif size:
            await accept_size(size)
        else:
            hint = "Stop on the first TD error that is further from 0 than this."
            await context.host.replace_dialog(Prompt("Size of the error", hint, accept_size, "0"))

    entries = [
        Entry(name, condition.words, name)
        for name, condition in CONDITIONS.items()
        if any(searches.is_possible(setup, condition.kind) for setup in context.trainer.setups)
    ]
    hint = "It learns flat out, and stops on that very step."
    await context.host.open_dialog(Picker("Run until", hint, accept, entries))


def run_until(context: Context, condition: str, size: float = 0.0) -> None:
    """Learn flat out until one of the `CONDITIONS` holds."""
    context.trainer.run_until(condition, size, state=context.view.cursor or 0)
    context.acknowledge()


def _check_condition(context: Context, name: str) -> None:
    if name not in CONDITIONS:
        raise unknown("condition", name, CONDITIONS)
    kind, cursor = CONDITIONS[name].kind, context.view.cursor
    searches.check_any_possible(context.trainer.setups, kind)
    if kind != StopOn.UPDATE:
        return
    if cursor is None or not context.frame.setup.world.reachable[cursor]:
        raise BadInput("first select a cell that the agent can act in, with the arrows")


@GROUP.action(
    Key(
        "+",
        "faster",
        "Go faster, up to flat out",
        names=["plus", "equals_sign", "add"],
        arguments=(1,),
        ranks=(2, 3),
        while_busy=WhileBusy.LOOKS,
    ),
    Key(
        "-",
        "slower",
        "Go slower, to a step a second",
        names=["minus", "subtract"],
        arguments=(-1,),
        ranks=(3, 6),
        while_busy=WhileBusy.LOOKS,
    ),
)
def speed(context: Context, direction: int) -> None:
    context.trainer.shift_speed(direction)
    context.acknowledge()


@GROUP.action(Key("r", "restart", "Restart with these settings", ranks=(3, 6)))
def restart(context: Context) -> None:
    trainer = context.trainer
    if trainer.missing:
        context.warn(trainer.missing)
        return
    setups = trainer.setups
    if changing := context.experiments.design.world:
        setups = [setup.with_edited_world(changing) for setup in setups]
    study = new_study(setups, yoked=trainer.yoked)
    study.timeline.focus = trainer.focus
    restarted = "Restarted. The same seed and settings give the same run"
    context.leave_the_run(once_saved=f"{restarted}; o has the old one.")
    trainer.open(study)
    context.say(f"{restarted}.")
