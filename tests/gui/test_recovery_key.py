"""The recovery key in Settings."""

from contextlib import closing

from engine.base.home import Home
from engine.base.keys import new_recovery_key
from engine.lab.lab import Lab
from tests.filing import FULL
from tests.gui.conftest import LONG
from tests.signed_in import KEY, quick_wraps


@quick_wraps
def test_issuing_a_key_and_restoring_another_labs_backup(
    open_window, qtbot, click, answer, tmp_path
):
    with closing(Lab(Home(tmp_path / "other"))) as other:
        other.entrance.set_up("Someone", "a password", theirs := new_recovery_key())
        other.patients.register(FULL)
        backup = other.backups.make()
    window = open_window()
    form, lab = window.page("settings").backups, window.session.lab
    (dialog := form.key_dialog).begin()
    click(dialog.confirm)
    assert "Save or print" in dialog.problem.text()
    dialog.key.save(tmp_path / "key.txt")
    qtbot.waitUntil(lambda: not dialog.key.job.running)
    click(dialog.confirm)
    qtbot.waitUntil(dialog.isHidden, timeout=LONG)
    assert lab.keys.recover(dialog.key.shown.text()) == KEY

    form.restore_from(backup)
    qtbot.waitUntil(form.ask.isVisible)
    form.ask.answer.setText(theirs)
    click(form.ask.confirm, "Open the backup")
    qtbot.waitUntil(lambda: form.ask.confirm.text() == "Restore", timeout=LONG)
    answer(form.ask)
    assert lab.records.patients.everyone() == [FULL]
