import json
import pickle

import numpy as np
import pytest

from device.errors import UserError
from device.messages import Message, from_json, to_json
from engine.datasets.io.formats import FORMATS
from engine.datasets.reader import read_dataset
from gui.pages.analysis.file_filters import DATA_FILES


def test_each_suffix_has_one_reader_and_is_offered_by_the_window():
    suffixes = [suffix for row in FORMATS for suffix in row.suffixes if suffix]
    assert len(set(map(str.lower, suffixes))) == len(suffixes)
    assert all(f"*{suffix} " in DATA_FILES for suffix in [*suffixes, ".zip"])


def test_notes_and_reasons_keep_their_codes_when_stored(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("tea_1", "tea_2", "coffee_1", "coffee_2"):
        rows = [f"{a:.3f},{b:.3f},{'up' if a > b else 'down'}" for a, b in rng.random((30, 2))]
        (tmp_path / f"{name}.csv").write_text("\n".join(["a,b,remark", *rows]))
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8")
    notes = read_dataset(tmp_path).all_notes()
    stored = from_json(json.loads(json.dumps(to_json(notes))))
    assert stored == notes and all(isinstance(note, Message) for note in stored)
    assert stored[0].arguments["reason"].code == "datasets.left_out.no_data"
    assert any(note.startswith("Text is no sensor: remark left out.") for note in stored)


def test_a_bad_cells_error_keeps_its_code_and_place_between_processes(tmp_path):
    (tmp_path / "r.csv").write_text("a,b\n" + "1,2\n3,1\n" * 5 + "1,x\n2,2\n")
    with pytest.raises(UserError) as raised:
        read_dataset(tmp_path / "r.csv")
    message = str(pickle.loads(pickle.dumps(raised.value)))
    assert message.code == "files.cell.no_number"
    assert message.arguments["place"].arguments == {"file": "r.csv", "row": 12, "column": "b"}
