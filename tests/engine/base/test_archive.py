import numpy as np

from engine.base.archive import Format


def test_a_reader_is_told_the_version_that_a_file_was_written_in():
    content = Format("model", 2).pack({"name": "old"}, {"weights": np.arange(3)})
    version, description, arrays = Format("model", 3).unpack(content, "old.bpmodel")
    assert (version, description, arrays["weights"].tolist()) == (2, {"name": "old"}, [0, 1, 2])
