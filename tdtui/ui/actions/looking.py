"""Looking into a run: explaining, inspecting, the heatmap's views, steering and playing."""

import asyncio
from contextlib import suppress

from tdtui.core.types import Records
from tdtui.engine.setup import TakesNoSteps, need_steps
from tdtui.timeline import searches
from tdtui.timeline.frames import Frame, played_frame
from tdtui.ui.context import Context
from tdtui.ui.dialogs.explanation import ExplanationPage
from tdtui.ui.drawing.views import meaning_of
from tdtui.ui.keymap import ActionGroup, Key, WhileBusy
from tdtui.ui.panels.arrangement import WIDE
from tdtui.ui.panels.explanation_beside import ExplanationBeside
from tdtui.ui.panels.maps import plots_a_long_walk
from tdtui.ui.presentation import views_of

GROUP = ActionGroup("Looking")

_ARROWS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
_SIDEWAYS = {"←": (0, -1), "→": (0, 1)}
"""The arrow keys for actions that have no move on a map, but look like one."""
_PLAYED_STEPS_A_SECOND = 8
_PLAYED_MOMENTS_A_SECOND = 16
"""Steps through a continuous space are small, and should look like motion."""
_MOST_SECONDS_PLAYED = 12


@GROUP.action(Key("x", "explain", "Explain the last update in full", ranks=(0, 0)))
async def explain(context: Context) -> None:
    context.trainer.pause()
    context.acknowledge()
    if context.host.terminal_size[0] >= WIDE:
        context.view.explanation = None if context.view.explanation else ExplanationBeside()
        context.painter.paint()
        return
    page = ExplanationPage(context.trainer, context.keymap, context.perform)
    await context.host.open_dialog(page)


@GROUP.action(
    Key(
        "pgdn pgup",
        "scroll",
        "Scroll an explanation that stands beside the map",
        family={"pagedown": (1,), "pageup": (-1,)},
        while_busy=WhileBusy.LOOKS,
    )
)
def scroll(context: Context, pages: int) -> None:
    if context.view.explanation:
        context.view.explanation.scroll(pages)
    context.acknowledge()
    context.painter.paint()


@GROUP.action(
    Key("arrows", "inspect", "Inspect a state; a click does too", family=_ARROWS, ranks=(4, 7))
)
def arrow(context: Context, down: int, across: int) -> None:
    """Move the cursor or, while steering, the agent."""
    layout, cursor = context.frame.setup.world.layout, context.view.cursor
    if context.view.steering:
        moves = [action.move or _SIDEWAYS.get(action.glyph) for action in layout.actions]
        if (down, across) in moves:
            act(context, moves.index((down, across)))
    elif cursor is None:
        inspect(context, context.frame.shown_state)
    elif plots_a_long_walk(context.frame):  # Up and down go a good way along it.
        last = context.frame.setup.world.n_states - 1
        inspect(context, min(max(cursor + across - down * max(1, last // 20), 0), last))
    else:
        rows, columns = layout.shape
        row, column = layout.cell(cursor)
        row = min(max(row + down, 0), rows - 1)
        column = min(max(column + across, 0), columns - 1)
        inspect(context, int(layout.around(cursor).states[row, column]))


@GROUP.action()
def inspect(context: Context, state: int) -> None:
    """Put the cursor on a state. A cell that is no state has a negative number."""
    if state >= 0:
        context.view.cursor = state
    context.acknowledge()
    context.painter.paint()


@GROUP.action(Key("j", "last change", "Jump to the update that last changed it"))
def last_change(context: Context) -> None:
    state = context.view.cursor
    if state is None:
        context.say("First select a cell, with the arrows or a click.")
        return
    context.trainer.search(lambda timeline: searches.go_to_last_change(timeline, state))
    context.acknowledge()


@GROUP.action(
    Key(
        "v",
        "view",
        "Next heatmap: Q, V, error, exact, visits…",
        ranks=(2, 4),
        while_busy=WhileBusy.LOOKS,
    )
)
def next_view(context: Context) -> None:
    heatmap, frame = context.view.heatmap, context.trainer.frame
    heatmap.next_view(frame)
    shown = heatmap.view_in(frame)
    entries = [f"[{v}: {meaning_of(v)}]" if v == shown else v for v in views_of(frame)]
    context.say("  ".join(entries))
    context.painter.paint()


@GROUP.action(
    Key("z", "zoom", "Zoom the heatmap in, and out again", ranks=(4, 7), while_busy=WhileBusy.LOOKS)
)
def zoom(context: Context) -> None:
    heatmap = context.view.heatmap
    heatmap.next_zoom()
    context.say("" if heatmap.zoom_levels > 1 else "The heatmap already shows every number.")
    context.painter.paint()


@GROUP.action(Key("m", "manual", "Choose the actions by hand, or stop", ranks=(5, 8)))
def toggle_steering(context: Context) -> None:
    setup = context.trainer.setup
    try:
        need_steps(setup.method, "takes no actions.")
    except TakesNoSteps as refusal:
        context.say(str(refusal))
        return
    context.view.steering = not context.view.steering
    context.view.cursor = None
    context.trainer.pause()
    context.acknowledge()


def act(context: Context, action: int) -> None:
    """While steering, have the agent take one of the world's actions."""
    setup = context.trainer.setup
    if not context.view.steering or action >= setup.world.n_actions:
        return
    with suppress(TakesNoSteps):  # The method may have been swapped since steering began.
        need_steps(setup.method, "takes no actions.")
        context.trainer.steer(action)
        context.acknowledge()


@GROUP.action(Key("p", "play", "Play the greedy policy, without learning", ranks=(5, 7)))
def play(context: Context) -> None:
    if context.trainer.missing:
        context.warn(context.trainer.missing)
        return
    context.trainer.pause()
    context.view.plays += 1
    context.acknowledge()
    context.host.start_task(_play(context), replacing="playback")


@GROUP.action(
    Key(
        "esc",
        "leave",
        "Stop explaining, inspecting, steering, playing or seeking",
        names=["escape"],
        while_busy=WhileBusy.CANCELS,
    )
)
def leave(context: Context) -> None:
    """Cancel whatever is going on besides learning."""
    view = context.view
    if view.steering or view.playback or context.trainer.paused:
        context.trainer.pause()
    view.steering = False
    view.cursor = view.explanation = None
    context.acknowledge()
    context.painter.paint()


async def _play(context: Context) -> None:
    """Show a greedy episode in each pane. Any new frame from the trainer ends that."""
    trainer = context.trainer
    await trainer.settled()
    frames = trainer.frames
    episodes = await asyncio.to_thread(_greedy_episodes, frames, context.view.plays)
    context.say("The greedy policy plays, and nothing is learnt.")
    longest = max(len(steps) for steps, _ in episodes)
    rate = _PLAYED_MOMENTS_A_SECOND if frames[0].setup.world.has_bins else _PLAYED_STEPS_A_SECOND
    stride = 1 + longest // (rate * _MOST_SECONDS_PLAYED)
    for shown in [*range(0, longest, stride), longest]:
        if trainer.frames is not frames:
            return
        context.view.playback = [
            played_frame(frame, steps, shown)
            for frame, (steps, _) in zip(frames, episodes, strict=True)
        ]
        context.painter.paint()
        await asyncio.sleep(1 / rate)
    if trainer.frames is frames:
        context.say(_describe_endings([ending for _, ending in episodes]))


def _greedy_episodes(frames: list[Frame], seed: int) -> list[tuple[Records, str]]:
    from tdtui.timeline.playback import play_greedily  # It imports SciPy.

    return [play_greedily(frame, seed) for frame in frames]


def _describe_endings(endings: list[str]) -> str:
    if len(endings) == 1:
        return f"The greedy policy {endings[0]}"
    return " ".join(f"Pane {number} {ending}" for number, ending in enumerate(endings, 1))
