"""One run at one step in a saved file.

Compiled code checks no bounds, so whatever it will use as an index is checked here.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdtui.core.settings import SCHEDULED
from tdtui.core.types import NO_ACTION, UNAVAILABLE, within
from tdtui.engine.arguments import Status, loop_settings_for
from tdtui.engine.history import bin_of
from tdtui.engine.run import Run
from tdtui.storage.archive import Archive, Arrays, insist
from tdtui.storage.format import SavedRun
from tdtui.values.traces import traces_are_sound
from tdtui.values.weights import Weights
from tdtui.worlds.table import Dynamics

_STATUSES: dict[Any, Status] = {
    "going": Status.GOING,
    "diverged": Status.DIVERGED,
    "settled": Status.SETTLED,
    "out-of-range": Status.OUT_OF_RANGE,
}
_NOT_IN_VERSION_1 = "/chances", "/latest_fault"
"""They stay at 0, which is "not known"."""
_LARGEST = 1e150
"""Beyond this, a square overflows."""


def pack_run(run: Run, setup: int, folder: str, arrays: Arrays) -> SavedRun:
    """The arrays are not copied."""
    bins = run.history.bins[: bin_of(run.points) + 1]
    trail = run.logged(run.trail_length)
    parts: Arrays = {"recent": run.history.recent, "bins": bins, "trail": trail}
    parts |= run.simulation.saved()
    arrays |= {f"{folder}/{name}": part for name, part in [*parts.items(), *_arrays_of(run)]}
    at, loop_settings = run.at, run.loop_settings
    return SavedRun(
        setup,
        run.episode,
        int(at["episode_start"]),
        int(at["curve_start"]),
        int(at["state"]),
        int(at["action"]),
        float(at["reward"]),
        run.seed,
        (loop_settings.alpha.step, loop_settings.alpha.episode),
        (loop_settings.epsilon.step, loop_settings.epsilon.episode),
        loop_settings.bound,
        next((word for word, status in _STATUSES.items() if status == run.status), "going"),
        run.has_settled,
        temperature_since=(loop_settings.temperature.step, loop_settings.temperature.episode),
    )


def restore_run(
    run: Run, saved: SavedRun, step: int, folder: str, archive: Archive, version: int
) -> None:
    """Bring a new run to where a saved one stood."""
    setup, world = run.setup, run.setup.world
    at, (n_states, n_actions) = run.at, world.offered.shape
    since = {name: getattr(saved, f"{name}_since") for name in SCHEDULED}
    insist(
        max(saved.episode_start, saved.curve_start, saved.episode) <= step
        and all(at_step <= step and episode <= saved.episode for at_step, episode in since.values())
        and saved.state < n_states
        and saved.action < n_actions
        and abs(saved.reward) < _LARGEST
        and setup.can_have_taken(step - saved.episode_start),
        "a run stands where none can",
    )
    at["step"] = step
    for name in ("episode", "episode_start", "curve_start", "state", "action", "reward"):
        at[name] = getattr(saved, name)
    run.loop_settings = loop_settings_for(
        setup.settings_for_the_loop, saved.bound, setup.features.data, since
    )
    run.status, run.has_settled = _STATUSES[saved.status], saved.has_settled

    bins = run.history.bins[: bin_of(run.points) + 1]
    for name, part in [("recent", run.history.recent), ("bins", bins), *_arrays_of(run)]:
        if version == 1 and name.endswith(_NOT_IN_VERSION_1):
            continue
        shape = part.shape
        if version == 1 and name == "memory/net/inputs":  # It had one row repeated for each state.
            shape = n_states, part.shape[1]
        part[...] = _tamed(archive.array(f"{folder}/{name}", part.dtype, shape))[: len(part)]
    _check_what_was_learnt(run)

    # Version 1 has no raw numbers in its trail, and the steps are not worth drawing without them.
    has_trail = version > 1 or not world.raw_size
    trail = np.zeros(0, run.row_type)
    if has_trail:
        trail = _tamed(archive.array(f"{folder}/trail", run.row_type, (None,))[-run.trail_length :])
    limits = {"state": n_states, "next_state": n_states, "action": n_actions}
    insist(
        all(((trail[name] >= 0) & (trail[name] < limit)).all() for name, limit in limits.items())
        and ((trail["next_action"] >= NO_ACTION) & (trail["next_action"] < n_actions)).all(),
        "the latest steps are not steps of this world",
    )
    run.write_log(trail)

    def read(name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
        if name == "episode_seed" and f"{folder}/{name}" not in archive:
            return np.array([saved.episode_seed])
        return _tamed(archive.array(f"{folder}/{name}", dtype, shape))

    insist(run.simulation.restore(read), "the episode so far is not one of this world")


def _check_what_was_learnt(run: Run) -> None:
    """Make the values such as the run could have, and insist on the rest."""
    setup, world = run.setup, run.setup.world
    offered = setup.features.by_row(world.offered | world.terminal[:, None])
    for values in setup.method.all_tables(run.agent).values():
        if isinstance(values, Weights):
            insist(_are_sound(values), "the weights are not such as these features could have")
            continue
        if run.simulation.simulator.has_masks:  # Only Q tells which actions masks have ruled out.
            unmasked = run.agent.Q != UNAVAILABLE
            offered = unmasked | ~unmasked.any(axis=1, keepdims=True)
        exists = offered if values.shape[1] > 1 else True
        values[:] = np.where(exists, values.clip(-_LARGEST), UNAVAILABLE)
    sound = setup.method.is_sound(run.agent.memory, *run.agent.Q.shape)
    insist(sound and run.agent.visits.min() >= 0, "a method's memory is not one that it could have")


def _are_sound(weights: Weights) -> bool:
    traces = weights.traces
    return within(weights.active, len(weights.w)) and (traces is None or traces_are_sound(traces))


def _arrays_of(run: Run) -> Iterator[tuple[str, NDArray[Any]]]:
    return named(run.setup.method.values.as_saved(run.agent))


def named(part: Any, name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield an agent's arrays, each with its path: Q, visits, memory/V and so on."""
    if isinstance(part, np.ndarray):
        yield name.lstrip("/"), part
    elif part is not None and not isinstance(part, Dynamics):
        for field, inner in zip(part._fields, part, strict=True):
            yield from named(inner, f"{name}/{field}")


def _tamed(array: NDArray[Any]) -> NDArray[Any]:
    """Values that have diverged may hold anything. Make them numbers that can be drawn."""
    for column in (array[name] for name in array.dtype.names) if array.dtype.names else [array]:
        if column.dtype.kind == "f":
            wild = ~(np.abs(column) <= _LARGEST) & ~np.isinf(column)
            column[wild] = np.nan_to_num(column[wild]).clip(-_LARGEST, _LARGEST)
    return array
