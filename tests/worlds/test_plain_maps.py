from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdtui.core.errors import BadInput
from tdtui.worlds.catalogue import load_world
from tests.support import setup_for
from tests.worlds.test_gym_tables import outcomes

ROWS = ["SFFF", "FHFH", "FFFH", "HFFG"]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "lake.txt"

    def load(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_world(str(path))

    return load


@pytest.mark.parametrize("slip", ["0", "2/3"])
def test_a_map_of_the_lake_is_gymnasiums_lake(load, slip):
    ours = setup_for(load("\n".join(ROWS)), slip=slip).world.table
    theirs = load_world("frozenlake", {"is_slippery": slip != "0"}).table
    for s, a in np.ndindex(16, 4):
        assert outcomes(ours, s, a) == pytest.approx(outcomes(theirs, s, a))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(ROWS).lower(),
        "\ufeff" + "\r\n".join(ROWS) + "\r\n\r\n",
        "\n\n".join("  " + " ".join(row) for row in ROWS),
        "\n".join(",".join(row) for row in ROWS) + "\n,,,\n",
        "\n".join(",".join(f'"{tile}"' for tile in row) for row in ROWS),
        "\n".join("\t".join(row) for row in ROWS),
        "My little lake\n\n" + "\n".join(ROWS),
        "```\n" + "\n".join(ROWS) + "\n```",
        "# a comment\n" + "\n".join(ROWS),
        f"desc = {ROWS}",
        "[\n" + "".join(f'    "{row}",\n' for row in ROWS) + "]",
    ],
)
def test_a_map_reads_the_same_however_it_is_typed(load, text):
    assert ["".join(row) for row in load(text).layout.letters] == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SFX\nFFG", "line 1, column 3: unknown tile 'X'"),
        ("S F F\n\nF \x1b G", r"line 3, column 3: unknown tile '\\x1b'"),
        ("FF\nFG", "no start"),
        ("FF my first row\nSG", "line 1, column 4: unknown tile"),
        ("SFF\nFG", "line 2: short row"),
        ("", "no rows"),
        ("S" + "F" * 600, "512×512 at most"),
        (b"\xff\xfeS\x00G\x00", "UTF-8"),
    ],
)
def test_a_faulty_map_is_refused(load, text, message):
    with pytest.raises(BadInput, match=f"lake.txt: .*{message}"):
        load(text)


def test_a_map_with_no_way_to_a_goal_says_so(load):
    assert "no way" in load("SH\nHG").warning
    assert load("SF\nHG").warning is None


def test_a_wall_blocks_the_way(load):
    assert outcomes(load("S#\nFG").table, 0, 2) == {(0, 0, False): 1}


def test_the_step_limit_grows_with_the_map(load):
    assert load("SG").defaults["max-steps"] < load("S" + "F" * 200 + "G").defaults["max-steps"]


@given(st.text("SFHG#. ,'\"[]=\nxß", max_size=30))
def test_any_text_gives_a_world_or_a_message(load, text):
    with suppress(BadInput):
        assert load(text).table.chance.sum(axis=2) == pytest.approx(1)
