"""The manual's examples, run as written."""

import re
import shlex
from pathlib import Path

import pytest

from tdtui.cli.main import main
from tdtui.methods.registry import METHODS
from tdtui.worlds.catalogue import built_in_worlds

ROOT = Path(__file__).parents[1]
MANUAL = "\n".join(
    path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.S)


@pytest.mark.parametrize(
    "line", re.findall(r"^tdtui ((?:train|compare|solve|list).*)", "".join(blocks("sh")), re.M)
)
def test_commands(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(line, comments=True)) == 0


@pytest.mark.parametrize("text", blocks("toml"))
def test_maps_and_lessons(text, tmp_path, capsys):
    (path := tmp_path / "example.toml").write_text(text)
    assert main(["lesson" if "methods =" in text else "solve", str(path)]) == 0
    assert not capsys.readouterr().err


def test_every_method_is_described_and_counted():
    assert all(f"| `{name}` |" in MANUAL for name in METHODS)
    assert f"{len(built_in_worlds())} worlds and {len(METHODS)} methods" in MANUAL


@pytest.mark.parametrize("text", [text for text in blocks("python") if "import tdtui" in text])
def test_programs(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(text, {})


def test_the_checked_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,) = (text for text in blocks("sh") if "tdtui check" in text)
    assert [main(shlex.split(line)[1:]) for line in block.splitlines()] == [0, 0]


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), file
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
