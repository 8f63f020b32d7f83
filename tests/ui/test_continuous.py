"""The pictures of continuous spaces and of shared features: scenes, images, spreads and plots."""

import math
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from tdtui.core.outputs import Output
from tdtui.exact.evaluation import evaluation_of
from tdtui.methods.neural import renew
from tdtui.timeline.frames import played_frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import BG, CHAR, FG
from tdtui.ui.drawing.plane import Plane, slice_point
from tdtui.ui.drawing.plane_views import heat_on
from tdtui.ui.drawing.slides import write_map_figure
from tdtui.ui.drawing.spread import spread_by_state, spread_on
from tdtui.ui.drawing.weights_chart import weights_chart
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.panels.inspector import draw_inspector, draw_inspector_of_panes
from tdtui.ui.panels.world import draw_world
from tdtui.ui.presentation import near_optimum_for, plane_axes
from tdtui.worlds.catalogue import load_world
from tests.ui.driving import driving
from tests.ui.pictures import frame_after, painted, panels_of, text_of

CAR = "MountainCar-v0"


def seeing(world, *numbers):
    """Return a first frame in which the agent observes these numbers."""
    frame = frame_after(0, world, None)
    pairs = zip(frame.setup.world.numbering.axes, numbers, strict=True)
    scaled = [2 * (number - axis.low) / (axis.high - axis.low) - 1 for axis, number in pairs]
    return replace(frame, observation=np.array(scaled))


def dots_in(frame, colour):
    """Return the row and the column of each character of the scene that has dots in a colour."""
    cells = painted(draw_world, frame, size=(44, 18)).cells
    return np.argwhere((cells[..., FG] == colour) & (cells[..., CHAR] >> 8 == 0x28))


def test_the_car_is_lowest_in_the_valley_and_ends_at_the_flag():
    left, valley, end = (
        dots_in(seeing(CAR, position, 0), palette.AGENT).mean(axis=0)
        for position in (-1.1, -math.pi / 6, 0.5)
    )
    flag = dots_in(seeing(CAR, -0.5, 0), palette.FLAG)
    assert left[1] < valley[1] < end[1]
    assert end[0] < left[0] < valley[0]
    assert abs(end[1] - flag[:, 1].min()) <= 1


@pytest.mark.parametrize("angle", [-0.15, 0.15])
def test_the_pole_leans_to_the_side_of_its_angle(angle):
    pole = dots_in(seeing("CartPole-v1", 0, 0, angle, 0), palette.BRIGHT)
    assert np.sign(pole[0, 1] - pole[-1, 1]) == np.sign(angle)


@pytest.mark.parametrize(
    ("first", "second", "is_up"), [(0, 0, False), (2, 0, False), (2.4, 0.6, True)]
)
def test_the_tip_is_above_the_line_only_at_the_goal(first, second, is_up):
    frame = seeing("Acrobot-v1", first, second, 0, 0)
    assert (-math.cos(first) - math.cos(first + second) > 1) == is_up
    assert (dots_in(frame, palette.AGENT)[0, 0] < dots_in(frame, palette.FLAG)[0, 0]) == is_up


def test_a_hand_shows_only_the_cards_that_its_state_knows():
    frame = frame_after(0, "Blackjack-v1")

    def words(name):
        state = frame.setup.world.layout.names.index(name)
        text = text_of(painted(draw_world, replace(frame, state=state), size=(30, 15)))
        return set(text.replace("│", " ").split())

    assert {"7", "A", "18", "5"} <= words("18s/5")
    assert {word for word in words("18/5") if word.isdigit() or word == "A"} == {"18", "5"}
    assert {"natural", "21"} <= words("BJ/5")


@pytest.mark.parametrize(
    ("world", "names"), [("CartPole-v1", ["angle", "spin"]), ("Acrobot-v1", ["angle 1", "spin 1"])]
)
def test_a_slice_goes_along_an_angle_and_its_spin(world, names):
    world = frame_after(0, world, None).setup.world
    assert [world.numbering.axes[number].name for number in plane_axes(world)] == names


def test_a_pixel_has_the_state_that_the_world_gives_its_observation():
    world = frame_after(0, "CartPole-v1", None).setup.world
    plane = Plane(world, np.array([0.5, -0.9, 0, 0]), 16, 8)
    read = [world.numbering.read(point)[0] for point in plane.unscaled_points]
    assert plane.states.tolist() == read


def test_at_speed_the_slice_is_one_that_has_been_visited():
    frame = frame_after(0, load_world("Acrobot-v1", bins="6"))
    numbering, visits = frame.setup.world.numbering, np.zeros_like(frame.agent.visits)
    hanging, upright = (numbering.read([cos, 0, cos, 0, 0, 0])[0] for cos in (1, -1))
    visits[[hanging, upright], 0] = 3, 2
    frame = replace(frame, agent=frame.agent._replace(visits=visits))
    assert hanging in Plane(frame.setup.world, slice_point(frame, False, None), 6, 6).states


def test_the_first_update_spreads_one_tile_around_its_observation_and_all_else_is_quiet():
    frame = frame_after(1, CAR, None)
    plane = Plane(frame.setup.world, frame.shown_observation, 64, 64)
    distances = np.abs(plane.points - frame.trail[0]["seen"]).max(axis=1)
    spread, learnt = spread_on(plane, frame), heat_on(plane, "Q", frame, None).learnt
    assert spread[distances.argmin()] == 1
    assert 1.5 / 8 < distances[spread > 0].max() <= 2 / 8
    assert np.flatnonzero(learnt).tolist() == [distances.argmin()]


def test_on_a_map_the_spread_is_tinted_after_a_step_and_not_after_a_jump():
    frame, heatmap = frame_after(1, "cliff", "sarsa", features="tiles:4x3"), Heatmap()

    def tinted(step):
        heatmap.follow(step)
        cells = painted(heatmap.draw, frame, None, True, size=(80, 15)).cells
        return np.isin(cells[..., BG], palette.SPREAD).any()

    assert [tinted(1), tinted(500), tinted(499)] == [True, False, True]
    assert spread_by_state(frame_after(1, "cliff", "sarsa")) is None


def test_a_networks_image_has_the_values_that_it_acts_on():
    frame = frame_after(40, "CartPole-v1", "neural-sarsa")
    plane = Plane(frame.setup.world, frame.shown_observation, 3, 2)
    learner, Q = deepcopy(frame.agent.memory), frame.agent.Q.copy()
    for point, s in zip(plane.points, plane.states, strict=True):
        learner.net.strengths[1:] = point
        renew(learner, Q, s)
    assert Q[plane.states].all()
    assert heat_on(plane, "Q", frame, None).values == pytest.approx(Q[plane.states])


def test_playback_starts_from_the_first_observation_and_follows_the_steps():
    frame = frame_after(150, CAR, None)
    shown = [played_frame(frame, frame.trail, count).shown_observation for count in (0, 9)]
    assert np.array_equal(shown, frame.trail["seen"][[0, 9]])


def test_mountain_car_is_held_against_an_answer_that_is_called_approximate():
    frame = frame_after(150, CAR, None)
    assert "being solved" in text_of(panels_of(frame, 80, 24, view="exact").canvas)
    near = near_optimum_for(frame)
    assert "V* (approximate) ─" in text_of(panels_of(frame, 80, 24, view="exact", near=near).canvas)
    assert near_optimum_for(frame_after(0, CAR, "td")) is None


def test_the_long_walk_has_its_three_lines():
    frame = frame_after(20, "walk1000", None)
    evaluation = evaluation_of(frame.setup, frame.agent, frame.params)
    canvas = panels_of(frame, 80, 24, evaluation=evaluation).canvas
    cells = canvas.part(0, 8, 80, 6).cells
    inks = cells[cells[..., CHAR] >> 8 == 0x28, FG]
    assert {palette.AGENT, palette.MUTED, palette.ACCENT} == set(inks.tolist())
    assert "fixed point" in text_of(canvas)


def test_bairds_weights_go_from_the_books_first_ones_to_the_present_ones():
    frame = frame_after(300, "baird", None)
    lines = weights_chart([frame]).lines
    assert [line.title for line in lines if line.title] == ["w1–w6", "w7", "w8"]
    assert [line.y[0] for line in lines] == [1, 1, 1, 1, 1, 1, 10, 1]
    assert lines[6].y[-1] + 2 * lines[7].y[-1] == pytest.approx(frame.tables["V"][6, 0])


@pytest.mark.parametrize(
    ("world", "steps", "word"),
    [(CAR, 150, "velocity"), ("baird", 300, "w8"), ("walk1000", 20, "fixed")],
)
def test_each_picture_makes_a_slide(world, steps, word, tmp_path):
    write_map_figure([frame_after(steps, world, None)], Output(tmp_path / "slide.svg", False))
    assert word in (tmp_path / "slide.svg").read_text()


async def test_features_are_changed_on_the_screen_which_says_what_carries_over():
    async with driving("cliff", "sarsa") as ui:
        await ui.press("s")
        ui.context.view.selected_setting = "features"
        await ui.press("]")
        assert "With tiles:8x8 the values start afresh." in ui.text()
        assert not ui.frame.by_state.Q.any()
        await ui.press("s", "enter", "ctrl+u")
        learnt = ui.frame.by_state.Q
        await ui.type("table")
        assert "With table the values carry over." in ui.text()
        assert learnt.any()
        assert np.array_equal(ui.frame.agent.Q, learnt)


def test_a_network_has_values_where_the_agent_has_never_been():
    frame = frame_after(40, "CartPole-v1", "neural-sarsa")
    plane = Plane(frame.setup.world, frame.shown_observation, 20, 20)
    assert not frame.agent.visits[plane.states].any(axis=1).all()
    assert heat_on(plane, "Q", frame, None).learnt.all()


def test_a_bin_is_inspected_by_its_numbers_and_without_empty_columns():
    frame = frame_after(0, "CartPole-v1", None)
    text = text_of(painted(draw_inspector, frame, None, frame.state, size=(100, 5)))
    assert "State ≈(" in text
    assert "exact" not in text
    assert "leads to" not in text


def test_each_pane_has_the_approximate_answer_beside_its_values():
    frame = frame_after(0, CAR, None)
    arguments = [frame] * 2, [None] * 2, frame.state, [near_optimum_for(frame)] * 2
    text = text_of(painted(draw_inspector_of_panes, *arguments, size=(100, 5)))
    assert text.count("≈−") == 2 * 3
