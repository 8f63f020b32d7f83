"""What tdtui is timed beside: a C loop, JAX with rlax, and the usual loop over Gymnasium.

Each returns steps a second at α 0.1, γ 0.99 and ε 0.1, or NaN if its tools are not installed.
"""

import ctypes
import math
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np

from tdtui.worlds.sampling import sampler_for

C_METHODS = ("q-learning", "sarsa", "sarsa-lambda:lambda=0.9,trace=replacing")
_OUTCOME = [("upto", "u4"), ("next", "u4"), ("ends", "u4"), ("reward", "f4")]


def c_loop(world, method, steps):
    """The quicker of its two ways to find the best action, each the median of three seeds."""
    sampler = sampler_for(world.model)
    outcomes, starts = np.zeros(sampler.outcomes.shape, _OUTCOME), sampler.starts["state"].copy()
    for name, _ in _OUTCOME:
        outcomes[name] = sampler.outcomes[name]
    sizes = dict(zip(("STATES", "ACTIONS", "OUTCOMES"), outcomes.shape, strict=True))
    sizes |= {"STARTS": len(starts), "METHOD": C_METHODS.index(method)}
    sizes["LIMIT"] = world.defaults.get("max-steps") or 2**60

    arrays = [ctypes.c_void_p(array.ctypes.data) for array in (outcomes, starts)]
    return max(_speed_of("loop.c", sizes | {"BRANCHY": each}, arrays, steps) for each in (0, 1))


def c_tiles(has_traces, steps):
    """SARSA with tiles on MountainCar: the median of three seeds."""
    return _speed_of("tiles.c", {"TRACES": int(has_traces)}, [], steps)


def _speed_of(file, constants, arguments, steps):
    if not shutil.which("gcc"):
        return math.nan
    defines = [f"-D{name}={value}" for name, value in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name(file), f"{folder}/loop.so"
        options = ["-O3", "-march=native", "-shared", "-fPIC", *defines]
        subprocess.run(["gcc", *options, source, "-o", library, "-lm"], check=True)
        learn = ctypes.CDLL(library).learn

    def speed(seed):
        began = time.perf_counter()
        learn(*arguments, ctypes.c_uint64(seed), ctypes.c_int64(steps))
        return steps / (time.perf_counter() - began)

    return statistics.median(map(speed, range(3)))


def jax_loop(world, steps):
    """Q-learning over many seeds at once on all cores: the best of several counts of seeds."""
    if not (find_spec("jax") and find_spec("rlax")):
        return math.nan
    import jax
    import jax.numpy as jnp
    import rlax

    table, limit = world.model, world.defaults.get("max-steps") or 2**30
    upto, starts = jnp.asarray(table.chance.cumsum(2)[..., :-1]), jnp.flatnonzero(table.starts)
    after, paid, ends = map(jnp.asarray, table.dynamics[1:])

    def step(carried, luck):
        Q, s, age = carried
        candidates = jnp.cumsum((Q[s] == Q[s].max()) | (luck[0] < 0.1))
        a = jnp.sum(candidates <= luck[1] * candidates[-1])
        outcome = s, a, jnp.sum(upto[s, a] <= luck[2])
        s2, ended = after[outcome], ends[outcome]
        error = rlax.q_learning(Q[s], a, paid[outcome], jnp.where(ended, 0.0, 0.99), Q[s2])
        over, start = ended | (age + 1 >= limit), starts[(luck[1] * len(starts)).astype(int)]
        return (Q.at[s, a].add(0.1 * error), jnp.where(over, start, s2), (age + 1) * ~over), None

    @partial(jax.jit, donate_argnums=0)
    @jax.vmap
    def stretch(carried, key):
        return jax.lax.scan(step, carried, jax.random.uniform(key, (500, 3)))[0]

    def speed(seeds):
        keys, zeros = (
            jax.random.split(jax.random.key(0), (steps // 500 // seeds + 1, seeds)),
            jnp.zeros(seeds, int),
        )
        carried = jnp.zeros((seeds, *table.offered.shape)), zeros + starts[0], zeros + 0
        carried, began = jax.block_until_ready(stretch(carried, keys[0])), time.perf_counter()
        for batch in keys[1:]:
            carried = stretch(carried, batch)
        jax.block_until_ready(carried)
        return (len(keys) - 1) * 500 * seeds / (time.perf_counter() - began)

    return max(map(speed, (32, 64, 128, 256)))


def usual_loop(env_id, steps):
    """Q-learning as it is commonly written, in NumPy."""
    env, rng = gym.make(env_id), np.random.default_rng(0)
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    (s, _), began = env.reset(seed=0), time.perf_counter()
    for _ in range(steps):
        choices = (
            np.arange(Q.shape[1]) if rng.random() < 0.1 else np.flatnonzero(Q[s] == Q[s].max())
        )
        a = int(choices[0] if len(choices) == 1 else choices[rng.integers(len(choices))])
        s2, r, ended, cut, _ = env.step(a)
        Q[s, a] += 0.1 * (r + (0 if ended else 0.99 * Q[s2].max()) - Q[s, a])
        s = env.reset()[0] if ended or cut else s2
    return steps / (time.perf_counter() - began)
