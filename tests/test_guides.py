"""The guides, followed from top to bottom."""

import re
import shlex
from pathlib import Path

import pytest

from tdtui.cli.main import main

GUIDES = Path(__file__).parents[1] / "docs/guides"


@pytest.mark.parametrize("name", ["taxi", "shortcut", "new-rule"])
def test_each_step_prints_what_the_guide_shows(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    guide = (GUIDES / f"{name}.md").read_text()
    names, shown = {}, 0
    for prose, language, text in re.findall(r"(.*?)```(\w+)\n(.*?)```", guide, re.S):
        if file := re.search(r"Save this as `(.*?)`", prose):
            Path(file[1]).write_text(text)
        elif language == "sh":
            assert main(shlex.split(text)[1:]) == 0
        elif language == "python":
            exec(text, names)
        else:
            assert set(text.splitlines()) <= set(capsys.readouterr().out.splitlines())
            shown += 1
    assert shown == 3
    assert all(Path(figure).exists() for figure in re.findall(r"--plot (\S+)", guide))
    if name == "taxi":
        assert (names["terminated"], names["reward"]) == (True, 20)
