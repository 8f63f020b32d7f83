"""Lessons in the app: turning pages, wandering off, saving, and the course's memory."""

from tdtui.course.catalogue import finished_lessons, lesson_after
from tdtui.course.lesson import study_of
from tdtui.course.loading import load_lesson
from tdtui.storage.studies import open_study
from tdtui.ui.workers.evaluator import Evaluator
from tests.ui.driving import driving


async def test_a_student_can_wander_off_and_come_back_to_the_same_screen():
    async with driving("cliff") as ui:
        await ui.press("n")
        await ui.until(lambda: "page 1 of" in ui.text())
        await ui.burst("n", "n", "n")
        page = ui.text()
        assert "page 4 of" in page
        assert "It became 0.5" in page
        await ui.press("s", "]", "v", "left", "f", "w")
        await ui.type("cliff")
        assert "N reset page" in ui.text()
        await ui.press("N")
        assert ui.text() == page
        await ui.press("N")
        assert "page 3 of" in ui.text()
        assert finished_lessons() == []


async def test_the_last_page_finishes_a_lesson_and_leads_on():
    tour = load_lesson("tour")
    async with driving(study_of(tour, len(tour.pages) - 1), size=(60, 18)) as ui:
        assert finished_lessons() == ["tour"]
        assert "? shows the whole page" in ui.text()
        await ui.press("n")
        await ui.until(lambda: ui.context.view.bookmark.lesson.source.name == lesson_after("tour"))


async def test_a_saved_run_carries_its_lesson_its_map_and_its_page(tmp_path):
    (pond := tmp_path / "pond.txt").write_text("SFFG")
    pages = '[[page]]\ndo = "step 2"\ntext = "Now {step}."\n' * 2
    pages += '[[page]]\ntext = "Wins: {seeds return}."'
    head = 'title = "T"\nworld = "pond.txt"\nmethods = "sarsa"\nepisodes = 2\nruns = 2\n'
    (file := tmp_path / "mine.toml").write_text(head + pages)
    async with driving(study_of(load_lesson(str(file)), 1)) as ui:
        await ui.context.perform("save")
        await ui.press("ctrl+u")
        await ui.burst(*str(saved := tmp_path / "a.tdtui"), "enter")
        await ui.until(saved.exists)
    pond.unlink()
    file.unlink()
    async with driving(open_study(saved)) as ui:
        assert "Now 4." in ui.text()
        await ui.press("N")
        assert ("Now 2." in ui.text(), ui.frame.step) == (True, 2)
        await ui.press("n", "n")
        await ui.until(lambda: "Wins: 1." in ui.text())


def _lesson_in(folder, head, *pages):
    text = "".join(f"[[page]]\n{page}\n" for page in pages)
    (file := folder / "mine.toml").write_text(
        f'title = "T"\nepisodes = 2\nruns = 2\n{head}\n{text}'
    )
    return load_lesson(str(file))


async def test_the_many_seeds_show_only_on_a_page_that_is_about_them(tmp_path):
    head = 'world = "walk5"\nmethods = ["td:alpha=0.1", "td:alpha=0.2", "td:alpha=0.3", "td"]'
    lesson = _lesson_in(tmp_path, head, 'text = "One."', 'text = "Two."\npoint = "seeds"')
    async with driving(study_of(lesson), size=(80, 24)) as ui:
        await ui.seeds()
        assert "hidden on this page" in ui.text()
        await ui.press("n")
        await ui.seeds()
        assert "hidden on this page" not in ui.text()
        heading = next(y for y, line in enumerate(ui.lines()) if "RMS error" in line)
        assert heading <= 8, "the panes keep rows that they do not use"


async def test_a_hint_waits_until_the_student_has_left_the_scene(tmp_path, monkeypatch):
    monkeypatch.setattr(Evaluator, "hint_for", lambda *_: "A hint.")
    lesson = _lesson_in(tmp_path, 'world = "cliff"\nmethods = "sarsa"', 'text = "One."')
    async with driving(study_of(lesson)) as ui:
        assert "A hint." not in ui.text()
        await ui.press("s")
        assert "A hint." in ui.text()


async def test_the_value_of_a_planners_state_is_its_v(tmp_path):
    # After a sweep every V is −1. Then 0,1 gets (−1 − 2 − 2 − 2) / 4, while its best Q is −1.
    head = 'world = "grid4x4"\nmethods = "policy-iteration"'
    lesson = _lesson_in(tmp_path, head, 'do = "go to step 15"\ntext = "It is {value 0,1}."')
    async with driving(study_of(lesson)) as ui:
        assert "It is −1.75." in ui.text()
