"""Any world with a table, as a Gymnasium environment."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from tdtui.worlds.grid import with_slip
from tdtui.worlds.world import World

Info = dict[str, Any]


class WorldEnv(gym.Env[int, int]):
    """An action that a state does not offer does what its first one does: see `action_mask`.

    A world with phases changes by the steps that this object has taken, in all its episodes.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, world: World, render_mode: str | None = None) -> None:
        table = world.need_a_model("make_env")
        self.world, self.render_mode, self.s = world, render_mode, int(table.starts.argmax())
        self.observation_space = gym.spaces.Discrete(table.n_states)  # type: ignore[assignment]
        self.action_space = gym.spaces.Discrete(table.n_actions)  # type: ignore[assignment]
        self._steps, self._phases = 0, dict(world.phases)
        self._take_up(world)

    def _take_up(self, phase: World) -> None:
        table = self._table = with_slip(phase, self.world.slip).need_a_model("make_env")
        self._layout, self.initial_state_distrib = phase.layout, table.starts
        vars(self).pop("P", None)
        own = np.arange(table.n_actions)
        self._meant = np.where(table.offered, own, table.offered.argmax(axis=1)[:, None])
        self._starts, self._upto = table.starts.cumsum(), table.chance.cumsum(axis=2)

    @cached_property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """As in Gymnasium's own. A noisy reward is listed by its mean."""

        def outcomes(s: int, a: int) -> list[Any]:
            listed = zip(*(part[s, a].tolist() for part in self._table.dynamics), strict=True)
            return [outcome for outcome in listed if outcome[0] > 0]

        rows = enumerate(self._meant.tolist())
        return {s: {a: outcomes(s, meant) for a, meant in enumerate(row)} for s, row in rows}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        super().reset(seed=seed)
        self.s = self._draw(self._starts)
        return self.s, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, Info]:
        if not 0 <= action < self._table.n_actions:
            raise ValueError(f"{action!r} is not in {self.action_space}")
        table, pair = self._table, (self.s, self._meant[self.s, action])
        outcome = *pair, self._draw(self._upto[pair])
        self.s, reward = int(table.next[outcome]), float(table.reward[outcome])
        if table.noise is not None:
            reward += float(table.noise[outcome] * self.np_random.normal())
        self._steps += 1
        if self._steps in self._phases:
            self._take_up(self._phases[self._steps])
        return self.s, reward, bool(table.ends[outcome]), False, self._info()

    def render(self) -> Any:
        layout = self._layout.around(self.s)
        letters = np.where(layout.states == self.s, "@", layout.letters)
        return "\n".join(map("".join, letters)) + "\n" if self.render_mode == "ansi" else None

    def _draw(self, upto: Any) -> int:
        return int(upto.searchsorted(self.np_random.random() * upto[-1], "right"))

    def _info(self) -> Info:
        return {"action_mask": self._table.offered[self.s].astype(np.int8)}
