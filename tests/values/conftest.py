import pytest


@pytest.fixture(params=["short", pytest.param("compiled", marks=pytest.mark.slow)])
def both_ways(request, monkeypatch):
    """A short run goes as Python. Among the slow tests it is compiled all the same."""
    if request.param == "compiled":
        monkeypatch.setattr("tdtui.core.loops.PATIENCE", -1.0)
