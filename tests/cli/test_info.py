import json

import numpy as np


def test_a_layout_is_given_and_unreadable_files_are_skipped(breathprint, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "data"
    folder.mkdir()
    for name in ("tea_1", "tea_2", "beer_1", "beer_2"):
        np.savetxt(folder / f"{name}.txt", rng.normal(size=(4, 30)))
    (folder / "tea_3.txt").write_text("")
    assert "--layout transposed" in breathprint("info", folder, status=2).stderr
    words = ("info", folder, "--layout", "transposed")
    assert "--skip-unreadable" in breathprint(*words, status=2).stderr
    info = json.loads(breathprint(*words, "--skip-unreadable").stdout)
    assert (info["channels"], info["steps"], info["classes"]) == (4, 30, {"beer": 2, "tea": 2})
    assert info["notes"][0] == "1 left out, as they cannot be read: tea_3.txt."
