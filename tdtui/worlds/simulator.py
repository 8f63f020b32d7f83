"""What produces steps: the interface between a world and the training loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdtui.core.kernels import kernel

ReadArray = Callable[[str, DTypeLike, tuple[int | None, ...]], NDArray[Any]]
"""Returns an array of a saved run, given its name, type and shape. None stands for any size."""


class Transition(NamedTuple):
    """What an action led to."""

    s2: int
    r: float
    terminated: bool
    truncated: bool
    """Whether the simulator cut the episode off. The setting `max-steps` is the loop's affair."""
    fell: bool
    """Whether it went into a hole or off a cliff."""
    failed: bool
    """Whether the simulator had an error, so that the rest means nothing."""


@kernel
def nothing_forbidden(data: Any, s: int) -> int:
    return 0


class Simulator(NamedTuple):
    """The kernels that the loop is compiled around. Each takes a simulation's `data` first."""

    reset: Callable[[Any, int], int]
    """Begins an episode, given 32 random bits, and returns its first state."""
    step: Callable[[Any, int, int, int, np.uint64], Transition]
    """Takes a step, given S, A, the step's number and its random bits."""
    forbidden: Callable[[Any, int], int] = nothing_forbidden
    """Returns the actions that a state's mask rules out, as bits."""
    deterministic: bool = False

    @property
    def has_masks(self) -> bool:
        return self.forbidden is not nothing_forbidden


class Simulation(Protocol):
    """One run's use of a simulator: the data that its kernels work on, and the care of that."""

    @property
    def simulator(self) -> Simulator: ...

    @property
    def data(self) -> Any:
        """A named tuple of arrays and numbers."""

    @property
    def fault(self) -> str:
        """What went wrong at the latest step that failed."""

    @property
    def window(self) -> int | None:
        """How many steps a run can go back, if not all the way."""

    def copy(self, sharing: Self | None = None) -> Self:
        """Return one that goes on as this would. It shares this one's resources, or another's."""

    def forked(self) -> Self:
        """Return a copy with resources of its own, so that both can go on side by side."""

    def for_one_of_many_runs(self) -> Self:
        """Return a new one that has nothing left over from any run, and never goes back."""

    def close(self) -> None: ...

    def saved(self) -> Mapping[str, NDArray[Any]]:
        """Return the arrays that say where it stands."""

    def restore(self, read: ReadArray) -> bool:
        """Stand where `saved` said. Return whether that is a place where it could have stood."""


@dataclass(frozen=True, eq=False)
class CompiledSimulation:
    """The simulation of kernels that need nothing but their data."""

    simulator: Simulator
    data: Any
    changing: tuple[str, ...] = ()
    """The fields of `data` that steps write to. Checkpoints copy them, and saved runs hold them."""
    is_sound: Callable[[Any], bool] = lambda data: True
    """Whether data that came from a file keep the kernels' states inside the table."""
    fault = ""
    window = None

    def copy(self, sharing: "CompiledSimulation | None" = None) -> "CompiledSimulation":
        copies = {name: array.copy() for name, array in self.saved().items()}
        return replace(self, data=self.data._replace(**copies))

    def forked(self) -> "CompiledSimulation":
        return self.copy()

    def for_one_of_many_runs(self) -> "CompiledSimulation":
        return self.copy()

    def close(self) -> None:
        pass

    def saved(self) -> Mapping[str, NDArray[Any]]:
        return {name: getattr(self.data, name) for name in self.changing}

    def restore(self, read: ReadArray) -> bool:
        for name, array in self.saved().items():
            array[...] = read(name, array.dtype, array.shape)
        return self.is_sound(self.data)
