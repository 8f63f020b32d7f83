"""The format of pages: scenes, placeholders, claims and text, against numbers worked by hand."""

import json
import re
from pathlib import Path

import pytest

from tdtui.cli.main import main
from tdtui.core.errors import BadInput
from tdtui.course import prose
from tdtui.course.claims import parse_claim
from tdtui.course.loading import load_lesson
from tdtui.course.proofs import Proofreader
from tdtui.course.quantities import QUANTITIES
from tdtui.course.scores import SCORES
from tests.support import OLD_LESSONS, finished

HEAD = (
    'title = "T"\nworld = "pond.txt"\nmethods = ["sarsa", "q-learning"]\nepisodes = 5\nruns = 2\n'
)
SETTINGS = "[settings]\nalpha = 0.5\ngamma = 0.9\ninitial-q = 0\n"


@pytest.fixture
def written(tmp_path):
    def write(*pages, head=HEAD):
        (tmp_path / "pond.txt").write_text("SFFG")
        text = head + SETTINGS + "".join(f"[[page]]\n{page}\n" for page in pages)
        (path := tmp_path / "mine.toml").write_text(text)
        return str(path)

    return write


def proofs(path):
    lesson, reader = load_lesson(path), Proofreader(finished)
    return [reader.proof_of(lesson, index) for index in range(len(lesson.pages))]


def test_pages_go_on_from_each_other_and_say_what_happened(written):
    found = proofs(
        written(
            'do = ["yoke", "act right right right", "back"]\n'
            'text = "{step} {next.to} {2.next.new}"',
            'do = ["step", "pane 2: set alpha=1", "act right right"]\n'
            'text = "{target} {1.new} {2.new} {which-changed} {value 0,2 right} {2.exact start}"',
            'do = ["fork", "pane 3: method sarsa-lambda:lambda=0.5", "act right"]\n'
            'text = "{3.trace 0,1:2} {3.value 0,2} {route} {{x}}"',
            'methods = "td"\ndo = "put start 0,2"\ntext = "{step} {learnt} {setting alpha:%}"',
        )
    )
    assert found[0].lines == ["2 0,3 0.5"]
    assert found[1].lines == ["0.45 0.225 0.45 0,1 0.5 0.81"]
    assert found[2].lines == ["0 0.75 none {x}"]
    assert found[3].lines == ["0 0 50%"]


def test_an_edit_does_not_stop_a_world_from_changing(written):
    head = HEAD.replace("episodes = 5", 'steps = 20\nmove-start = { after = 9, to = "0,1" }')
    page = 'do = ["step", "set alpha=0.1", "act left", "go to step 12"]\ntext = "{setting alpha}"'
    (proof,) = proofs(written(page, head=head))
    assert proof.scene.timeline.run.setup.world.usual_starts == [1]
    assert proof.lines == ["0.1"]


def test_a_sweep_is_read_by_its_values(written):
    page = (
        'methods = "td"\nsweep = { alpha = [0, 0.5] }\n'
        'text = "{best alpha error} {share diverged}"\n'
        'check = "{seeds error} = {seeds error alpha=best} < {seeds error at 5 alpha=0}"'
    )
    (proof,) = proofs(written(page))
    assert (proof.lines, proof.faults) == (["0.5 0%"], [])


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("{a} = 2", True),
        ("{a} = 2.1", False),
        ("{a} = 2.1 ± 10%", True),
        ("{a} = 3 +- 0.5", False),
        ("1 < {a} < 2", False),
        ("{a} − 3 × {a} + 1 ≤ -3", True),
        ("{b} = None", True),
        ("{b} < 3", False),
        ("{b} + 1 > 0", False),
    ],
)
def test_claims(claim, holds):
    assert parse_claim(claim).holds({"a": 2, "b": "none"}) == holds


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ('text = "{traget}"', "did you mean 'target'"),
        ('text = "{3.target}"', "no pane 3"),
        ('text = "{value 5,5}"', "from 0,0 to 0,3"),
        ('text = "{value}"', "expected .value STATE"),
        ('text = "{__import__(1)}"', "unknown placeholder"),
        ('text = "a { b"', "no partner"),
        ('text = "{seeds greedy overall}"', "only at the end"),
        (f'text = "{"word " * 100}"', "room for 6"),
        ('text = "x"\ndo = "stpe"', "did you mean 'step'"),
        ('text = "x"\ndo = "until fall"', "cannot happen"),
        ('text = "x"\ndo = "set alpha=7"', "alpha must be"),
        ('text = "x"\ncheck = "{step} 3"', "expected a comparison"),
        ('text = "x"\npoint = "mpa"', "did you mean 'map'"),
        ('txet = "x"', "did you mean 'text'"),
    ],
)
def test_a_faulty_page_is_refused_when_the_file_is_opened(page, words, written):
    with pytest.raises(BadInput, match=f"mine.toml: page 2: .*{words}"):
        load_lesson(written('text = "Fine."', page))


def test_lists_stay_lists_and_a_wrapped_number_does_not_start_one():
    blocks = prose.parse_text("It takes\n14. So:\n- one two three\n- [b]\x1b\n\n1. a\n2. b")
    lines = list(map(prose.plain, prose.lines_of(blocks, {}, 12)))
    assert lines == ["It takes 14.", "So:", "• one two", "  three", "• [b]\\x1b", "1. a", "2. b"]


def test_a_long_plain_text_is_shared_out_among_pages_and_keeps_its_braces(written):
    words = [f"{{w{number}}}" for number in range(200)]
    found = proofs(written(head=f'{HEAD}text = "{" ".join(words)}"\n'))
    assert " ".join(line for proof in found for line in proof.lines).split() == words
    assert not any(proof.faults for proof in found)
    (command,) = load_lesson(str(OLD_LESSONS / "new-start.toml")).pages[0].script.commands
    assert command.text == "go to step 30000"


def test_the_command_prints_pages_and_checks_claims(written, capsys):
    path = written('do = "step 3"\ntext = "At {step}."\ncheck = "{step} = 4"')
    assert main(["lesson", path, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["pages"][0]["text"], len(printed["results"])) == ("At 3.", 2)
    assert main(["lesson", path, "--check"]) == 1
    assert "page 1: {step} = 4 is false: 3 = 4" in capsys.readouterr().err


def test_the_guide_has_every_placeholder_and_its_example_is_true(tmp_path):
    guide = (Path(__file__).parents[2] / "docs/guides/teaching.md").read_text()
    assert all(re.search(f"`{name}[ `]", guide) for name in (*QUANTITIES, *SCORES))
    (path := tmp_path / "example.toml").write_text(re.search("```toml(.*?)```", guide, re.S)[1])
    assert main(["lesson", str(path), "--check"]) == 0
