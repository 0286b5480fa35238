"""The window's answers to files that cannot be read, or can be read in two ways."""

import numpy as np

import resources


def test_bad_files_are_left_out_and_a_layout_is_chosen(open_window, qtbot, click, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "data"
    folder.mkdir()
    for name in ("ill_1", "ill_2", "healthy_1", "healthy_2"):
        np.savetxt(folder / f"{name}.csv", rng.normal(size=(20, 3)), delimiter=",")
    for name in ("ill_3", "ill_4"):
        (folder / f"{name}.csv").write_text("")
    window = open_window()
    window.go_to("analysis")
    setup = window.page("analysis").setup

    window.page("analysis").open_path(folder)
    qtbot.waitUntil(setup.skip.isVisible, timeout=60_000)
    assert "ill_3.csv is empty.\nill_4.csv is empty." in setup.banner.message.text()
    click(setup.skip)
    qtbot.waitUntil(setup.run.isEnabled, timeout=60_000)
    assert "as they cannot be read: ill_3.csv and ill_4.csv" in setup.notes.text()
    assert "3 sensors × 20 steps" in setup.facts.text() and not setup.banner.isVisible()

    layouts = setup.data_form.arrangement
    layouts.setCurrentIndex(layouts.findText("A row per sensor or feature"))
    layouts.activated.emit(layouts.currentIndex())
    qtbot.waitUntil(lambda: "20 sensors × 3 steps" in setup.facts.text(), timeout=60_000)


def test_scoring_again_in_another_layout(open_window, qtbot, cohort):
    view = open_window().page("analysis").scoring
    view.load(resources.DEMO_MODEL)
    qtbot.waitUntil(view.files.isEnabled, timeout=60_000)
    view.score([min(path for path in cohort.rglob("*.csv") if path.name != "samples.csv")])
    qtbot.waitUntil(view.save.isEnabled, timeout=60_000)
    assert view.results.cell(0, 2).data()

    view.arrangement.setCurrentIndex(view.arrangement.findText("Recordings side by side"))
    view.arrangement.activated.emit(view.arrangement.currentIndex())
    qtbot.waitUntil(lambda: "each recording begins" in view.results.cell(0, 4).data())
