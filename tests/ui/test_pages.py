"""Lessons in the app: turning pages, wandering off, saving, and the course's memory."""

from tdtui.course.catalogue import finished_lessons, lesson_after
from tdtui.course.lesson import study_of
from tdtui.course.loading import load_lesson
from tdtui.storage.studies import open_study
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
