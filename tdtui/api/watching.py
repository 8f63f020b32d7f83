"""`tdtui.watch`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tdtui.api.arguments import MethodLike, Options, WorldLike, parsed_methods, setups_for
from tdtui.core.errors import BadInput
from tdtui.engine.group import MOST_PANES
from tdtui.experiments.experiment import Design, Experiment, design_from, parse_sweep
from tdtui.experiments.study import Study, new_study
from tdtui.storage.studies import open_study
from tdtui.ui.running import run_app
from tdtui.ui.start import Start
from tdtui.ui.terminal.look import bandwidth_for, look_for
from tdtui.ui.terminal.requirements import check_system
from tdtui.ui.workers.pace import parse_speed

_STANDARD_OUTPUT = 1


def watch(
    world: WorldLike = None,
    methods: MethodLike | Sequence[MethodLike] = (),
    *,
    paused: bool = False,
    speed: float | str | None = None,
    saved: str | os.PathLike[str] | None = None,
    resume: bool = False,
    runs: int | str | None = None,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    metric: str | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    colours: str | int | None = None,
    theme: str | None = None,
    ascii: bool = False,
    bandwidth: float | str | None = None,
    **options: Options,
) -> None:
    """Open the live trainer, and return when the user quits.

    With `saved`, open that file, and take from `world` and `methods` the code that it needs.
    `resume` does the same with the run that was last left or cut off.
    """
    look = look_for(os.environ, None if colours is None else str(colours), theme, ascii)
    line = bandwidth_for(os.environ, None if bandwidth is None else str(bandwidth))
    file = run_to_resume() if resume else None if saved is None else Path(saved)
    if file is None:
        counts = {"runs": runs, "episodes": episodes, "steps": steps}
        study = study_for(world, methods, design_from(counts, metric, {}), options, sweep)
    else:
        _, registry = parsed_methods(methods, options.get("rules") or ())
        code = None if world is None else (world, options.get("env_args"))
        study = open_study(file, code, registry)
    steps_a_second = None if speed is None else parse_speed(str(speed))
    run_app(Start(study, paused, steps_a_second, look, line, file))


def run_to_resume() -> Path:
    check_system()
    from tdtui.storage.autosaves import latest  # It needs Unix.

    if (path := latest()) is None:
        raise BadInput("there is no run to resume: none has been left or cut off yet")
    return path


def study_for(
    world: WorldLike,
    methods: MethodLike | Sequence[MethodLike],
    design: Design,
    options: Mapping[str, Options],
    sweep: Mapping[str, Sequence[object]] | None = None,
) -> Study:
    """A sweep may be of a setting that only a user's rule has, so it is read here."""
    with _output_dropped():
        setups, registry = setups_for(world, methods, options)
    design = replace(design, sweep=parse_sweep(sweep or {}, registry.settings))
    if len(setups) > MOST_PANES:
        raise BadInput(f"the screen has {MOST_PANES} panes at most; compare takes more")
    if design != Design():
        Experiment(setups, design)  # It finds whatever does not go together.
    return replace(new_study(setups, design), methods=registry)


@contextmanager
def _output_dropped() -> Iterator[None]:
    """Drop what an environment prints while it is tried out, as the screen will once it runs."""
    usual = os.dup(_STANDARD_OUTPUT)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), _STANDARD_OUTPUT)
        yield
    finally:
        os.dup2(usual, _STANDARD_OUTPUT)
        os.close(usual)
