"""Compiled loops are told apart by everything that goes into them."""

import os
from dataclasses import replace

import numba
import numpy as np
import pytest

from tdtui.core import code_cache, loops
from tdtui.core import fingerprint as fingerprints
from tdtui.core.fingerprint import fingerprint, types_of
from tdtui.core.kernels import FORMS, KERNELS, TABLE_LIKE, Manner
from tdtui.engine import history
from tdtui.engine.breakpoints import StopOn
from tdtui.engine.run import Run
from tdtui.engine.setup import set_up
from tdtui.methods import dyna, one_step
from tdtui.methods.registry import METHODS
from tdtui.values import traces
from tdtui.values.weights import Weights
from tdtui.worlds.catalogue import load_world
from tests.support import setup_for


def test_one_rule_with_other_hooks_gets_another_loop():
    plain = METHODS["q-learning"]
    next_actions = []
    for method in (plain, replace(plain, looks_ahead=True)):
        (run := Run(set_up(load_world("cliff"), method, {}))).advance(10, logged=10)
        next_actions.append(run.logged(10)["next_action"])
    assert (next_actions[0] < 0).all()
    np.testing.assert_array_equal(next_actions[1][:-1], run.logged(10)["action"][1:])


def copy_of(function, **changed_globals):
    return type(function)(function.__code__, function.__globals__ | changed_globals)


def test_a_fingerprint_follows_constants_and_kernels_into_other_files():
    other_bins = copy_of(history.bin_of, _BINS_PER_DOUBLING=8)
    assert fingerprint(copy_of(history.record_episode)) == fingerprint(history.record_episode)
    assert fingerprint(other_bins) != fingerprint(history.bin_of)
    assert fingerprint(copy_of(dyna.dyna_q, q_learning=one_step.sarsa)) != fingerprint(dyna.dyna_q)
    assert fingerprint(copy_of(dyna.dyna_q, _KAPPA=None)) == fingerprint(dyna.dyna_q)


def edited(function):
    """Return the function as it would be with one more constant in its source."""
    code = function.__code__.replace(co_consts=(*function.__code__.co_consts, 1.5))
    return type(function)(code, function.__globals__, closure=function.__closure__)


def label_of(setup):
    fingerprints._of_plain_function.cache_clear()  # As in a new process.
    return Run(setup).prepare()._source.label


@pytest.fixture
def on_tiles():
    yield setup_for("cliff", "sarsa-lambda", features="tiles:4x4")
    fingerprints._of_plain_function.cache_clear()


@pytest.mark.parametrize("kind", [np.ndarray, Weights])
def test_a_fingerprint_sees_each_form_of_a_kernel(on_tiles, monkeypatch, kind):
    before, forms = label_of(on_tiles), FORMS[traces.update_eligible]
    assert label_of(on_tiles) == before
    monkeypatch.setitem(forms, kind, edited(forms[kind]))
    assert label_of(on_tiles) != before


@pytest.mark.parametrize("name", ["get", "put", "shape"])
@pytest.mark.parametrize("kind", sorted(TABLE_LIKE, key=str))
def test_a_fingerprint_sees_how_values_are_indexed(monkeypatch, kind, name):
    # Some are among the arguments, and others are made inside the loop.
    setups = [setup_for("cliff", features=features) for features in ("tiles:4x4", "groups:5")]
    setups.append(setup_for("MountainCar-v0"))

    def labels():
        fingerprints._of_plain_function.cache_clear()
        return [Run(setup).prepare(StopOn.UPDATE)._source.label for setup in setups]

    before, member = labels(), getattr(kind, name)
    with monkeypatch.context() as patch:
        patch.setattr(
            kind, name, property(edited(member.fget)) if name == "shape" else edited(member)
        )
        assert labels() != before
    assert labels() == before


def test_a_fingerprint_sees_how_a_kernel_is_compiled(on_tiles, monkeypatch):
    before = label_of(on_tiles)
    monkeypatch.setitem(KERNELS, history.record_episode, Manner.GUARDED)
    assert label_of(on_tiles) != before


@pytest.mark.parametrize(
    "array",
    [np.zeros((3, 4)), np.zeros((3, 4)).T, np.zeros((3, 4))[:, ::2], np.broadcast_to(0, (1, 1))],
)
def test_an_example_keeps_its_type_when_it_is_emptied(array):
    assert numba.typeof(loops._emptied((array,))) == numba.typeof((array,))
    others = [np.zeros((3, 4), np.float32), np.zeros(3), np.zeros((3, 4)), np.zeros((3, 4)).T]
    for other in others:
        assert (types_of(other) == types_of(array)) == (numba.typeof(other) == numba.typeof(array))


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(code_cache, "MOST_BYTES", 35)
    for age, name in enumerate("cba"):
        code_cache.write(name, b"0123456789")
        os.utime(code_cache.folder() / f"{name}.loop", (1000 - age, 1000 - age))
    (code_cache.folder() / "notes.txt").write_text("Somebody else's file is none of its business.")
    assert code_cache.read("a") == b"0123456789"
    code_cache.write("d", b"0123456789")
    assert sorted(path.stem for path in code_cache.folder().iterdir()) == ["a", "c", "d", "notes"]
