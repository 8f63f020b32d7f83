import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.core.errors import BadInput
from tdtui.core.numbers import fitted, precise
from tdtui.core.settings import SETTINGS, Settings, parse_values

names = st.sampled_from(list(SETTINGS))


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("text", ["nan", "inf", "-inf", "", "1/0", "1e99", "fast"])
def test_nonsense_is_refused_by_name(name, text):
    with pytest.raises(BadInput, match=name):
        SETTINGS[name].parse(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("alpha", "2.5", "from 0 to 1"),
        ("seed", "1.5", "whole number"),
        ("epsilon", "visits:1", "linear:FROM:TO:N"),
        ("epsilon", "exponential:1:0:10", "use linear"),
        ("trace", "replace", "did you mean 'replacing'"),
        ("alhpa", "1", "did you mean 'alpha'"),
    ],
)
def test_a_refusal_says_what_would_do(name, text, message):
    with pytest.raises(BadInput, match=message):
        parse_values({name: text})


@pytest.mark.parametrize(
    ("text", "steps", "episodes", "value"),
    [
        ("0.3", 900, 90, 0.3),
        ("linear:1:0.2:100", 900, 25, 0.8),
        ("linear:1:0.2:100", 900, 101, 0.2),
        ("linear:0.9:0:180steps", 10, 3, 0.85),
        ("exponential:1:0.01:100", 900, 50, 0.1),
    ],
)
def test_schedules(text, steps, episodes, value):
    assert SETTINGS["epsilon"].parse(text).value(steps, episodes) == pytest.approx(value)


@given(names, st.lists(st.sampled_from([-1, 1]), max_size=30))
def test_nudged_values_stay_valid_and_read_back(name, nudges):
    setting, value = SETTINGS[name], Settings()[name]
    for direction in nudges:
        value = setting.kind.nudge(value, direction)
        parsed = setting.parse(setting.kind.show(value))
        assert (parsed, type(parsed)) == (value, type(value))


@given(st.floats(-999, 9999), st.integers(4, 6))
def test_a_fitted_number_fits_and_only_zero_reads_zero(value, width):
    text = fitted(value, width)
    assert len(text) <= width
    assert (text == "0") == (value == 0)


def test_numbers_for_formulas():
    assert [precise(x) for x in (0.44028, -17.0, 123456.0, -3e-7)] == [
        "0.4403",
        "−17",
        "123456",
        "−3e-7",
    ]
