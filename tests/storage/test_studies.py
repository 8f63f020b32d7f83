"""Saving and opening: the same bits afterwards, and a message for whatever is wrong."""

import gc
import io
import json
import pickle
import weakref
import zipfile
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui.cli.main import main
from tdtui.core.errors import BadInput
from tdtui.core.settings import parse_values
from tdtui.course.lesson import study_of
from tdtui.course.loading import load_lesson
from tdtui.experiments.study import Study, new_study
from tdtui.methods.registry import METHODS
from tdtui.storage import archive
from tdtui.storage.studies import open_study, snapshot_of
from tdtui.timeline import searches
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.traces import draw_traces
from tdtui.ui.panels.world import draw_world
from tdtui.worlds.catalogue import built_in_worlds, load_world
from tdtui.worlds.editing import with_reward, with_tile
from tests.support import OLD_LESSONS, follow, save, setup_for, trained, world_for

SAMPLE = Path(__file__).with_name("version1.tdtui")


def reopened(study, folder):
    save(study, path := folder / "run.tdtui")
    return open_study(path)


def confirmed(study):
    return follow(searches.go_to_opening(study.timeline, study.opening_step))


def state_of(timeline):
    return [run.arrays[:3] for run in timeline.group.runs]


def picture_of(frame):
    canvas = Canvas(90, 14)
    draw_world(canvas.part(0, 0, 30, 14), frame)
    Heatmap().draw(canvas.part(30, 0, 40, 14), frame, None, False)
    draw_traces(canvas.part(70, 0, 20, 14), frame)
    return canvas.cells


def members(path):
    with zipfile.ZipFile(path) as zip_:
        return {name: zip_.read(name) for name in zip_.namelist()}


def rewritten(path, changes):
    with zipfile.ZipFile(path, "w") as zip_:
        for name, content in (members(SAMPLE) | changes).items():
            zip_.writestr(name, content)
    return path


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_was_saved_goes_on_with_the_same_bits(method, tmp_path):
    study = new_study([setup_for(world_for(method), method, epsilon="linear:1:0.1:900steps")])
    study.timeline.advance(503)
    again = reopened(study, tmp_path)
    for timeline in (study.timeline, again.timeline):
        timeline.advance(700)
    np.testing.assert_equal(state_of(again.timeline), state_of(study.timeline))


@pytest.mark.parametrize("world", built_in_worlds())
def test_every_world_opens_as_it_looked(world, tmp_path):
    study = new_study([setup_for(world, None)])
    again = reopened(study, tmp_path)
    one, two = (s.timeline.run.setup.world for s in (study, again))
    np.testing.assert_equal(tuple(two.model.dynamics), tuple(one.model.dynamics))
    np.testing.assert_equal(picture_of(again.timeline.frame()), picture_of(study.timeline.frame()))
    assert [two.layout.around(s).caption for s in range(two.model.n_states)] == [
        one.layout.around(s).caption for s in range(one.model.n_states)
    ]


def test_the_past_and_the_future_open_too_though_the_map_is_gone(tmp_path):
    (map_ := tmp_path / "pond.txt").write_text("SFF\nFHF\nFFG")
    study = new_study([setup_for(str(map_), method) for method in ("sarsa", "q-learning")])
    timeline = study.timeline
    timeline.steer(1, 2)
    for pane, values in enumerate([{"slip": "1/3"}, {"alpha": "linear:1:0.1:50", "seed": 4}]):
        timeline.advance(300)
        timeline.change(timeline.group.runs[pane].setup.with_values(parse_values(values)), pane)
    follow(searches.go_to_step(timeline, 450))
    map_.unlink()
    again = reopened(study, tmp_path)
    assert confirmed(again) == ""
    assert again.timeline.update.t == timeline.update.t
    for step in (2000, 1, 700):
        for each in (timeline, again.timeline):
            follow(searches.go_to_step(each, step))
        np.testing.assert_equal(state_of(again.timeline), state_of(timeline))
    np.testing.assert_equal(state_of(reopened(again, tmp_path).timeline), state_of(timeline))


def test_blackjack_keeps_the_titles_of_its_two_grids(tmp_path):
    again = reopened(new_study([setup_for("Blackjack-v1")]), tmp_path)
    assert again.timeline.run.setup.world.layout.column_groups == ["usable ace", "no usable ace"]


def test_a_lesson_keeps_its_text_and_its_experiment(tmp_path):
    for name in ("best-n", "new-start"):
        study = study_of(load_lesson(str(OLD_LESSONS / f"{name}.toml")))
        again = reopened(study, tmp_path)
        assert again.bookmark.lesson.source == study.bookmark.lesson.source
        assert vars(again.design) | {"world": 0} == vars(study.design) | {"world": 0}
    ((step, later),) = again.design.world.phases
    assert (step, later.model.starts[0], again.design.world.model.starts[0]) == (30_000, 1, 0)


def test_train_saves_and_replaces_no_file_unasked(tmp_path):
    command = ["train", "cliff", "--steps", "5000", "--json", "--save", str(path := tmp_path / "a")]
    assert [main(command), main(command), main([*command, "--overwrite"])] == [0, 2, 0]
    study = open_study(path)
    assert confirmed(study) == ""
    follow(searches.go_to_step(study.timeline, 99))
    np.testing.assert_equal(
        state_of(study.timeline)[0], trained("cliff", "q-learning", 99).arrays[:3]
    )


def test_the_sample_of_version_1_opens_whole():
    study = open_study(SAMPLE)
    traces, double, dyna, td = study.timeline.group.runs
    assert (study.timeline.group.step, study.timeline.focus) == (3000, 1)
    assert [run.setup.method.name for run in study.timeline.group.runs] == [
        "sarsa-lambda", "double-q", "dyna-q", "td"
    ]  # fmt: skip
    assert (traces.setup.settings.lam, double.setup.settings.show("alpha")) == (0.8, "visits:0.7")
    assert (dyna.setup.world.slip, traces.setup.world.slip) == (0.2, pytest.approx(2 / 3))
    with np.load(SAMPLE) as stored:
        present = max(int(name.split("/")[1]) for name in stored if name.startswith("races"))
        for pane, run in enumerate(study.timeline.group.runs):
            np.testing.assert_array_equal(run.agent.Q, stored[f"races/{present}/{pane}/Q"])
            rewards = stored[f"races/{present}/{pane}/recent"]["reward"][: run.episode]
            assert run.curve().totals[-1] == rewards.sum() > 0
        np.testing.assert_array_equal(
            td.agent.state_values.V, stored[f"races/{present}/3/memory/V"]
        )
    assert (study.bookmark.lesson.title, study.design.episodes) == ("A sample", 50)
    confirmed(study)
    study.timeline.advance(10)
    assert study.timeline.group.step == 3010


def test_a_past_that_no_longer_replays_leaves_the_tables_and_starts_again_there(tmp_path):
    study = new_study([setup_for("cliff")])
    study.timeline.advance(2000)
    study.timeline.run.agent.Q[0, 0] = 7  # As if these steps had been drawn otherwise.
    again = reopened(study, tmp_path)
    assert "starts at this step" in confirmed(again)
    again.timeline.advance(50)
    follow(searches.go_to_last_change(again.timeline, 47))
    follow(searches.go_to_step(again.timeline, 0))
    np.testing.assert_equal(state_of(again.timeline), state_of(study.timeline))


def test_a_full_disk_gets_a_message_and_leaves_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "run.tdtui").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(BadInput, match="No space left"):
        save(new_study([setup_for()]), path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_newer_oversized_and_foreign_files_are_named_as_such(tmp_path, monkeypatch):
    path, newer = tmp_path / "x", {"format": "tdtui", "version": 99}
    with pytest.raises(BadInput, match="a newer tdtui"):
        open_study(rewritten(path, {"run.json": json.dumps(newer)}))
    path.write_bytes(pickle.dumps(Study))
    with pytest.raises(BadInput, match="not a saved run"):
        open_study(path)
    with pytest.raises(BadInput, match=r"damaged.*pickle"):
        open_study(rewritten(path, {"races/0/0/Q.npy": as_npy(np.array([print], object))}))
    monkeypatch.setattr(archive, "_MOST_BYTES", 1000)
    with pytest.raises(BadInput, match="too large"):
        open_study(SAMPLE)


def use(path):
    """Open, draw and go on, or be refused."""
    with suppress(BadInput):
        timeline = open_study(path).timeline
        timeline.advance(20)
        for pane in range(len(timeline.group.runs)):
            picture_of(timeline.frame(pane))


@given(st.data())
def test_a_spoilt_byte_is_found_or_harmless(tmp_path_factory, data):
    content = bytearray(SAMPLE.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("spoilt") / "x"
    path.write_bytes(content[: data.draw(st.sampled_from([place, len(content)]))])
    with suppress(BadInput):
        np.testing.assert_equal(
            state_of(open_study(path).timeline), state_of(open_study(SAMPLE).timeline)
        )


def leaves(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from leaves(value[key])


@settings(max_examples=100)
@given(
    st.data(), st.sampled_from([None, -1, 0, 1, 3, 17, 10**6, 1e300, "", "\x1b[2J", "td", [], {}])
)
def test_no_description_gives_a_traceback(tmp_path_factory, data, value):
    description = json.loads(members(SAMPLE)["run.json"])
    places = list(leaves(description))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = value
    use(rewritten(tmp_path_factory.mktemp("odd") / "x", {"run.json": json.dumps(description)}))


@settings(max_examples=100)
@given(st.data(), st.sampled_from([0, 1, 17, 127, 255]))
def test_no_array_gives_a_traceback_or_a_crash(tmp_path_factory, data, byte):
    files = {name: content for name, content in members(SAMPLE).items() if name.endswith(".npy")}
    name = data.draw(st.sampled_from(sorted(files)))
    array = np.load(io.BytesIO(files[name])).copy()
    array.reshape(-1).view(np.uint8)[: data.draw(st.sampled_from([1, 4, 8, 64, 10**6]))] = byte
    use(rewritten(tmp_path_factory.mktemp("odd") / "x", {name: as_npy(array)}))


def test_an_edit_of_the_map_costs_only_its_difference(tmp_path):
    study = new_study([setup_for("random:64", slip=0.2)])
    timeline, worlds, sizes = study.timeline, [], []
    for column in range(1, 41):
        setup = timeline.run.setup
        timeline.change(setup.with_edited_world(with_tile(setup.world, (5, column), "#")))
        timeline.advance(1)
        worlds.append(weakref.ref(timeline.run.setup.world))
        sizes.append(len(msgspec.json.encode(snapshot_of(study).description.map_edits)))
    timeline.checkpoints.drop_after(0)
    gc.collect()
    assert sum(world() is not None for world in worlds) <= 3
    assert max(np.diff(sizes)) < 1000
    again = reopened(study, tmp_path)
    assert confirmed(again) == ""
    for each in (timeline, again.timeline):
        follow(searches.go_to_step(each, 19))
        assert np.count_nonzero(each.run.setup.world.layout.letters == "#") == 20
    np.testing.assert_equal(state_of(again.timeline), state_of(timeline))


def test_long_rules_and_states_with_no_actions_can_be_opened_again(tmp_path):
    (path := tmp_path / "wordy.toml").write_text(f'map = "S.G"\nrules = "{"word " * 5000}"')
    assert (
        len(reopened(new_study([setup_for(str(path))]), tmp_path).timeline.run.setup.world.rewards)
        == 25_000
    )
    lake = FrozenLakeEnv()
    lake.P[5] = {action: [] for action in range(4)}
    assert reopened(new_study([setup_for(load_world(lake))]), tmp_path).timeline.group.step == 0


def test_what_could_not_be_opened_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_MOST_BYTES", 1000)
    with pytest.raises(BadInput, match="too large"):
        save(new_study([setup_for()]), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_large_reward_that_is_put_down_later_is_no_divergence():
    timeline = new_study([setup := setup_for("frozenlake-noslip")]).timeline
    timeline.change(setup.with_edited_world(with_reward(setup.world, (0, 1), 1e10)))
    timeline.advance(1000)
    assert (timeline.run.diverged, timeline.run.step) == (False, 1000)


@pytest.mark.parametrize("name", ["version1-edits", "version1-network", "version1-retrace"])
def test_more_samples_of_version_1_replay_to_the_same_bits(name):
    study = open_study(path := SAMPLE.with_stem(name))
    assert confirmed(study) == ""
    with np.load(path) as stored:
        present = max(int(name.split("/")[1]) for name in stored if name.startswith("races"))
        np.testing.assert_array_equal(study.timeline.run.agent.Q, stored[f"races/{present}/0/Q"])


def test_held_steps_of_version_1_go_on_without_their_chances():
    timeline = open_study(SAMPLE.with_stem("version1-retrace")).timeline
    pending = timeline.run.agent.memory
    assert pending.span.tolist() == [4, 7]
    assert not pending.chances.any()
    timeline.advance(100)
    np.testing.assert_array_equal(timeline.run.agent.Q, trained("grid4x3", "retrace", 303).agent.Q)
