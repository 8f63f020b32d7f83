"""The single lines around the panels: status, rules, settings and footer."""

import textwrap
from collections.abc import Callable, Sequence

from tdtui.core.numbers import abbreviated
from tdtui.core.settings import SCHEDULED
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import BG, Canvas, Span, joined, shortened, width_of
from tdtui.ui.keymap import NOT_IN_FOOTER, Key, call_of
from tdtui.ui.presentation import setting_named
from tdtui.ui.workers.pace import FLAT_OUT
from tdtui.ui.workers.trainer import Trainer

_LONGEST_FORMULA = 14
_MINOR = ("trace", "policy", "slip", "max-steps", "trace-cutoff", "initial-q", "seed", "patience")


def draw_status(
    canvas: Canvas, trainer: Trainer, legend: Callable[[int], list[Span]] | None
) -> None:
    """With several panes, `legend` says what their colours stand for, in a given width."""
    setup, frame = trainer.setup, trainer.frame
    canvas.cells[..., BG] = palette.RAISED
    state, colour = ("RUNNING", palette.ACCENT) if trainer.running else ("PAUSED", palette.AGENT)
    counts = [
        Span(f" {state:^7} ", palette.INK, colour, True, "toggle_pause"),
        Span(f"  {frame.setup.round_name} ", palette.MUTED),
        Span(f"{frame.episode:<5,}", palette.BRIGHT),
        Span("  step ", palette.MUTED),
        Span(f"{frame.step:<7,}", palette.BRIGHT),
    ]
    room = canvas.write_right(0, *counts, margin=1) - 2
    what = [Span(setup.method.title, palette.BRIGHT, bold=True, action="pick_method")]
    if legend:
        what = legend(room - min(len(setup.world.name), 14) - 3)
    name = shortened(setup.world.name, max(8, room - width_of(what) - 3))
    canvas.part(1, 0, room, 1).write(
        0,
        0,
        Span(name, palette.BRIGHT, bold=True, action="pick_world"),
        Span("   " if legend else " · ", palette.FAINT),
        *what,
    )


def draw_rules(
    canvas: Canvas,
    trainer: Trainer,
    hint: str | None,
    steering: bool,
    awaited_page: int | None = None,
) -> None:
    """Say the world's rules, and with or before them whatever the user needs to know now."""
    setup = trainer.setup
    rules = setup.world.rules(setup.step_limit)
    notice = Span(hint or "", palette.HINT)
    if trainer.compiling:
        titles = setup.method.title if len(trainer.setups) == 1 else "the methods"
        notice = Span(
            f"Compiling {titles} for this machine, once: a second or two…",
            palette.WARNING,
        )
    elif trainer.current_search.progress is not None:
        bar = ("━" * round(30 * trainer.current_search.progress)).ljust(30, "┄")
        doing = f"Seeking {bar} {trainer.current_search.progress:.0%}"
        if awaited_page is not None:  # A scene's progress can stand still for seconds.
            doing = f"Turning to page {awaited_page + 1}: its scene may take a few seconds…"
        notice = Span(f"{doing} · esc cancels", palette.ACCENT)
    elif trainer.running and trainer.paused and trainer.current_search.awaited:
        notice = Span(f"Running until {trainer.current_search.awaited} · esc stops", palette.ACCENT)
    elif steering:
        digits = " ".join(
            f"{(a + 1) % 10}{action.glyph}"
            for a, action in enumerate(setup.world.layout.actions[:10])
        )
        waits = " · A′ is your next one" if setup.method.looks_ahead else ""
        notice = Span(f"You act: arrows or {digits}{waits} · m ends", palette.AGENT)
    elif trainer.awaits_machine_code:
        notice = Span("Compiling for this machine, once: slower for a few seconds", palette.WARNING)
    if len(rules) + len(notice.text) + 4 > canvas.width and notice.text:
        canvas.write(1, 0, notice)
    else:
        canvas.write(
            1, 0, Span(joined(rules.split(" · "), canvas.width - 2) or rules, palette.MUTED)
        )
        canvas.write_right(0, notice, margin=1)


def message_lines(message: str, width: int) -> list[str]:
    return textwrap.wrap(message, width - 2, max_lines=4, placeholder=" …")


def draw_message(canvas: Canvas, message: str, trouble: bool) -> None:
    canvas.clear()
    canvas.cells[..., BG] = palette.WARNING if trouble else palette.ACCENT
    for y, line in enumerate(message_lines(message, canvas.width)):
        canvas.write(1, y, Span(line, palette.INK, action="dismiss_message"))


def draw_settings(
    canvas: Canvas,
    trainer: Trainer,
    panes_by_setting: dict[str, list[int]],
    selected: str,
    scope: Sequence[Span],
) -> None:
    """Show the settings in use, on a line that scrolls. The minor ones wait until tab gets there.

    `panes_by_setting` has the panes that use each, and `scope` which panes a change will reach.
    """
    names = list(panes_by_setting)
    has_features = any("features" in setup.in_use for setup in trainer.setups)
    minor = _MINOR if has_features else (*_MINOR, "features")
    if selected not in minor:
        chosen = {name for setup in trainer.setups for name in setup.chosen}
        names = [name for name in names if name not in minor or name in chosen]
    chips = [_chip(trainer, panes_by_setting[name], name, name == selected) for name in names]
    if len(names) < len(panes_by_setting):
        first_hidden = next(name for name in panes_by_setting if name not in names)
        chips.append(
            [Span(" more ›", palette.FAINT, action=call_of("click_setting", first_hidden))]
        )
    left = canvas.write(0, 0, *scope)
    room = canvas.write_right(0, *_speed(trainer), margin=1) - 1 - left
    _draw_scrolled(canvas.part(left, 0, room, 1), chips, names.index(selected))


def draw_footer(canvas: Canvas, trainer: Trainer, keys: Sequence[Key]) -> None:
    """Show as many keys as fit, chosen by their ranks but in their usual order."""

    def rank(key: Key) -> int:
        with_one_pane, with_several = key.ranks
        return with_several if len(trainer.setups) > 1 else with_one_pane

    def entry(key: Key) -> list[Span]:
        label = "run" if key.call == "toggle_pause" and not trainer.running else key.label
        return [
            Span(f" {key.shown} ", palette.ACCENT, bold=True, action=key.call),
            Span(f"{label:<{len(key.label)}} ", palette.MUTED, action=key.call),
        ]

    canvas.cells[..., BG] = palette.RAISED
    entries: dict[str, list[Span]] = {}
    room = canvas.width
    for key in sorted(keys, key=rank):
        spans = entry(key)
        room -= width_of(spans)
        if room < 0 or rank(key) == NOT_IN_FOOTER:
            break
        entries[key.shown] = spans
    canvas.write(0, 0, *(span for key in keys for span in entries.get(key.shown, [])))


def _chip(trainer: Trainer, panes: list[int], name: str, selected: bool) -> list[Span]:
    """Return a setting with its value, as the bar shows it."""
    settings = trainer.setups[panes[0]].settings
    frame = trainer.frames[min(panes[0], len(trainer.frames) - 1)]  # A new pane has none yet.
    value = settings.show(name).replace("epsilon-", "ε-")
    if len({trainer.setups[pane].settings[name] for pane in panes}) > 1:
        value = "varies"
    elif name in SCHEDULED and settings[name].by_visits:
        value = value if len(value) <= _LONGEST_FORMULA else "by visits"
    elif name in SCHEDULED and not settings[name].is_constant:
        caught_up = frame.setup.settings[name] == settings[name]
        now = frame.scheduled[name] if caught_up else settings[name].start
        (least, most), end = settings.range_of(name), round(settings[name].end, 6)
        value = f"{now:.3g}"
        if round(now, 6) != end:
            value += f" → {end:g}" if least - 1e-6 <= end <= most else " → …"
    elif name == "max-steps" and not settings.max_steps:
        value = "none"
    fg, bg = (palette.INK, palette.ACCENT) if selected else (palette.MUTED, None)
    left, right = "[]" if selected else "  "
    action = call_of("click_setting", name)
    return [
        Span(f"{left}{setting_named(name, trainer.setups).symbol} ", fg, bg, action=action),
        Span(value, fg if selected else palette.BRIGHT, bg, selected, action),
        Span(right, fg, bg, action=action),
    ]


def _draw_scrolled(canvas: Canvas, chips: list[list[Span]], selected: int) -> None:
    first = 0
    while first < selected and sum(map(width_of, chips[first : selected + 1])) > canvas.width - 2:
        first += 1
    x = canvas.write(0, 0, Span("‹" if first else " ", palette.ACCENT, action="select(-1)"))
    for i, chip in enumerate(chips[first:], first):
        if i > selected and x + width_of(chip) >= canvas.width:
            canvas.write(x, 0, Span("›", palette.ACCENT, action="select(1)"))
            break
        x = canvas.write(x, 0, *chip)


def _speed(trainer: Trainer) -> list[Span]:
    pace = trainer.pace
    if pace.speed != FLAT_OUT:
        label = "auto" if pace.automatic else "speed"
        speed = f"{abbreviated(pace.speed)}/s"
    else:
        measured = float(f"{trainer.measured_speed:.2g}") if trainer.running else 0
        label = "speed"
        speed = f"max {abbreviated(measured)}/s" if measured else "max"
    return [Span(f"{label} ", palette.MUTED), Span(speed, palette.BRIGHT)]
