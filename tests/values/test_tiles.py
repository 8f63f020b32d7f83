"""The tile coder, and the text that asks for features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.core.errors import BadInput
from tdtui.core.feature_choice import FeatureChoice, FeaturesKind
from tdtui.values.tiles import MOST_FEATURES, find_tiles, new_tilings, tiles_of
from tests.values.textbook import tile_vector

seeds = st.integers(0, 2**32)
KIND = FeaturesKind()


@given(st.integers(1, 9), st.integers(1, 6), st.integers(1, 3), seeds)
def test_the_tiles_are_those_of_shifted_grids(tilings, tiles, axes, seed):
    points = np.random.default_rng(seed).uniform(-1.3, 1.3, (5, axes))
    found = tiles_of(new_tilings(tilings, tiles, [0] * axes), points)
    expected = [np.flatnonzero(tile_vector((point + 1) / 2, tilings, tiles)) for point in points]
    np.testing.assert_array_equal(found, expected)


@given(
    st.integers(1, 16),
    st.integers(1, 20),
    st.lists(st.sampled_from([0, 0, 0, 1, 2, 30]), min_size=1, max_size=12),
    st.data(),
)
def test_the_loop_finds_the_same_tiles_for_any_point(tilings, tiles, counts, data):
    numbers = st.floats(-1, 1) | st.floats(-1e300, 1e300) | st.sampled_from([-np.inf, np.inf])
    points = np.array([[data.draw(numbers) for _ in counts]])
    coder, active = new_tilings(tilings, tiles, counts), np.full((1, tilings), 77, np.uint32)
    find_tiles(coder, points, active, 0)
    np.testing.assert_array_equal(active, tiles_of(coder, points))
    np.testing.assert_array_equal(active, tiles_of(coder, points.clip(-1, 1)))
    assert active.max() < coder.n_features <= MOST_FEATURES


@pytest.mark.parametrize("axes", [2, 12])
def test_points_share_tiles_in_proportion_to_how_near_they_are(axes):
    coder, cell = new_tilings(8, 8, [0] * axes), 2 / 64
    for axis in range(axes):
        points = np.full((12, axes), 0.01)
        points[:, axis] += cell * np.arange(12)
        first, *others = tiles_of(coder, points)
        assert [(first == other).sum() for other in others] == [7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0]


def test_hashed_tiles_collide_no_more_than_random_ones():
    coder = new_tilings(8, 8, [0] * 12)
    found = tiles_of(coder, np.random.default_rng(0).uniform(-1, 1, (20_000, 12)))
    expected = MOST_FEATURES * -np.expm1(-found.size / MOST_FEATURES)
    assert coder.is_hashed
    assert len(np.unique(found)) == pytest.approx(expected, rel=0.01)


@given(st.integers(1, 200))
def test_the_values_of_a_counted_axis_share_no_tile(count):
    points = np.column_stack([np.full(count, 0.3), 2 * np.arange(count) / count - 1])
    assert len(np.unique(tiles_of(new_tilings(4, 3, [0, count]), points))) == 4 * count


choices = st.one_of(
    st.sampled_from(["table", "bins", "vectors"]).map(FeatureChoice),
    st.integers(1, 10**7).map(lambda count: FeatureChoice("groups", count)),
    st.builds(FeatureChoice, st.just("tiles"), st.integers(1, 64), st.integers(1, 256)),
)


@given(choices, st.sampled_from([-1, 1]))
def test_a_choice_reads_back_as_it_is_shown(choice, direction):
    for each in (choice, KIND.nudge(choice, direction)):
        assert KIND.parse("features", KIND.show(each)) == each


@pytest.mark.parametrize("text", ["tiles", "tiles:8x8", " Tiles : 8 × 8 ", "tiles:8*8"])
def test_ways_to_ask_for_the_usual_tiles(text):
    assert KIND.parse("features", text) == FeatureChoice("tiles", 8, 8)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "TILINGSxTILES") for text in ("", "tile", "tiles:8", "tiles:8x8x8", "table:2")],
        ("groups", "groups:N"),
        ("groups:0", "the number of groups"),
        ("groups:2.5", "whole"),
        ("tiles:65x8", "the number of tilings"),
        ("tiles:8xnan", "the number of tiles"),
    ],
)
def test_text_that_is_refused(text, reason):
    with pytest.raises(BadInput, match=reason):
        KIND.parse("features", text)


@given(st.sampled_from(["", "tiles:", "groups:"]), st.text("0189x×*:/.-e ,inf", max_size=8))
def test_any_text_is_a_choice_or_is_refused(start, rest):
    try:
        choice = KIND.parse("features", start + rest)
    except BadInput:
        return
    assert choice.number >= 1
