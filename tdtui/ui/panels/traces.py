"""The pairs that share in an update, fading with age, and the latest S, A, R, S′, A′."""

from tdtui.core.numbers import fitted
from tdtui.core.types import NO_ACTION
from tdtui.methods.method import Credit
from tdtui.training.frames import Frame
from tdtui.ui import palette
from tdtui.ui.canvas import Canvas, Span
from tdtui.worlds.layout import Layout

_REWARD_WIDTH = 4


def name_width(layout: Layout) -> int:
    return max(3, len(layout.name(int(layout.states.max()))))


def least_width(layout: Layout) -> int:
    """Return the width of the narrowest panel that shows a whole step."""
    return 2 * name_width(layout) + _REWARD_WIDTH + 10


def draw_traces(canvas: Canvas, frame: Frame) -> None:
    shares = frame.setup.method.credit is not None
    inside, layout = canvas.box("Traces" if shares else "Steps"), frame.setup.world.layout
    if inside.width >= least_width(layout) + 2:
        inside = inside.part(1, 0, inside.width - 2, inside.height)
    if not shares:
        _draw_steps(inside, frame)
        return
    credit = frame.update.credit if frame.update else []
    if inside.width > 2 * least_width(layout) + 4:
        left = inside.width - least_width(layout) - 3
        bars = inside.part(0, 0, left, inside.height)
        steps = inside.part(left + 3, 0, inside.width, inside.height)
    else:
        top = inside.height // 2 if inside.height > 4 else max(1, inside.height - 2)
        bars = inside.part(0, 0, inside.width, top)
        steps = inside.part(0, top + (inside.height > 8), inside.width, inside.height)
    _draw_bars(bars, credit, layout)
    _draw_steps(steps, frame)


def _draw_bars(canvas: Canvas, credit: list[Credit], layout: Layout) -> None:
    if not credit:
        canvas.write(0, 0, Span("none yet", palette.FAINT))
    longest = max([1.0, *(abs(share.weight) for share in credit)])
    room = canvas.width - name_width(layout) - 8
    for y, (s, a, weight) in enumerate(credit[: canvas.height]):
        share = min(1.0, abs(weight) / longest) if longest < float("inf") else 1.0
        colour = palette.TRAIL[1 + round((1 - share) * (len(palette.TRAIL) - 2))]
        pair = f"{layout.name(s):>{name_width(layout)}} {layout.actions[a].glyph} "
        canvas.write(0, y, Span(pair), Span("▇" * round(share * room) or "▏", colour))
        canvas.write_right(y, Span(f"{weight:.2f}" if 0 <= weight < 9.99 else fitted(weight, 4)))


def _draw_steps(canvas: Canvas, frame: Frame) -> None:
    layout = frame.setup.world.layout
    width = name_width(layout)
    gap = " " * min(3, 1 + (canvas.width - least_width(layout) + 2) // 4)

    def line(s: str, a: str, r: str, s2: str, a2: str) -> str:
        return gap.join([f"{s:<{width}}", a, f"{r:>{_REWARD_WIDTH}}", f"{s2:<{width}}", a2])

    canvas.write(0, 0, Span(line("S", "A", "R", "S′", "A′"), palette.MUTED, bold=True))
    if not len(frame.trail):
        canvas.write(0, 1, Span(layout.name(frame.state), palette.BRIGHT))
    following = NO_ACTION
    for y, step in enumerate(frame.trail[::-1][: canvas.height - 1], 1):
        s, a, s2 = step["state"], step["action"], step["next_state"]
        ended = step["terminated"] or step["truncated"]
        # A method that picks its next action later has none yet for the newest step.
        a2 = step["next_action"] if step["next_action"] != NO_ACTION or ended else following
        glyph = "■" if step["terminated"] else "·" if a2 == NO_ACTION else layout.actions[a2].glyph
        reward = fitted(step["reward"], _REWARD_WIDTH)
        text = line(layout.name(s), layout.actions[a].glyph, reward, layout.name(s2), glyph)
        this_episode = step["episode"] == frame.trail[-1]["episode"]
        colour = palette.BRIGHT if y == 1 else palette.MUTED if this_episode else palette.FAINT
        canvas.write(0, y, Span(text, colour))
        following = a
