import io
import random
import tarfile
import zipfile

import pytest

from device.errors import UserError
from engine.datasets.io import limits
from engine.datasets.io.files import open_files
from engine.datasets.reader import read_dataset

CONTENTS = {"a/1.csv": b"one", "a/empty.csv": b"", "b/2.csv": random.Random(0).randbytes(30_000)}
MODES = {"tar": "", "tar.gz": "gz", "TGZ": "gz", "tar.bz2": "bz2", "tar.xz": "xz"}


def entry(name, **fields):
    made = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def tar(path, contents, *others, **options):
    mode = MODES[path.name.partition(".")[2]]
    with tarfile.open(path, f"w:{mode}", format=tarfile.GNU_FORMAT, **options) as archive:
        for name, content in contents.items():
            archive.addfile(entry(name, size=len(content)), io.BytesIO(content))
        for other in others:
            archive.addfile(other, io.BytesIO(bytes(other.size)))
    return path


def unmarked_zip(path, names, encoding):
    """zipfile marks what it writes as UTF-8, so the names go in by way of stand-ins."""
    raw = {chr(ord("Q") + n) * len(b := name.encode(encoding)): b for n, name in enumerate(names)}
    with zipfile.ZipFile(path, "w") as archive:
        for stand_in in raw:
            archive.writestr(zipfile.ZipInfo(stand_in), b"1")
    content = path.read_bytes()
    for stand_in, name in raw.items():
        content = content.replace(stand_in.encode(), name)
    path.write_bytes(content)
    return path


def contents_of(path):
    with open_files(path) as files:
        return {file.name: file.read() for file in reversed(files)}


@pytest.mark.parametrize("suffix", MODES)
def test_a_tar_archive_reads_as_its_folder_would(tmp_path, suffix):
    wrapped = {f"./data/{name}": content for name, content in CONTENTS.items()}
    notes = {"./data/a/._1.csv": b"x", "./data/.git/config": b"x"}
    path = tar(tmp_path / f"d.{suffix}", wrapped | notes, entry("./data", type=tarfile.DIRTYPE))
    assert contents_of(path) == CONTENTS and list(tmp_path.iterdir()) == [path]


def test_a_packed_cohort_is_the_same_dataset(spectra, tmp_path):
    with tarfile.open(tmp_path / "s.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(spectra, "spectra")
    packed, plain = read_dataset(tmp_path / "s.tar.gz"), read_dataset(spectra)
    assert packed.samples == plain.samples and (packed.values == plain.values).all()


def test_links_stay_inside_and_a_later_entry_wins(tmp_path):
    (tmp_path / "outside.csv").write_text("private")
    inside = [
        entry("b/hard.csv", type=tarfile.LNKTYPE, linkname="a/1.csv"),
        entry("b/soft.csv", type=tarfile.SYMTYPE, linkname="../a/1.csv"),
        entry("b/2.csv", size=2),
    ]
    added = {"b/hard.csv": b"one", "b/soft.csv": b"one", "b/2.csv": bytes(2)}
    assert contents_of(tar(tmp_path / "d.tar", CONTENTS, *inside)) == CONTENTS | added
    link = entry("out.csv", type=tarfile.SYMTYPE, linkname=str(tmp_path / "outside.csv"))
    with pytest.raises(UserError, match=r"out\.csv is a link"):
        contents_of(tar(tmp_path / "d.tar", CONTENTS, link))


@pytest.mark.parametrize("suffix", MODES)
def test_a_damaged_tar_archive_never_loses_a_file_silently(tmp_path, suffix):
    path, rng = tar(tmp_path / f"d.{suffix}", CONTENTS), random.Random(1)
    whole = path.read_bytes()
    cut = [whole[:end] for end in (0, 1024, 1536, *rng.sample(range(30_000), 5))]
    for content in (*cut, whole[:1030] + bytes([whole[1030] ^ 1]) + whole[1031:]):
        path.write_bytes(content)
        with pytest.raises(UserError, match="damaged, cut short"):
            contents_of(path)


def test_a_tar_archive_past_a_limit_is_refused_at_that_entry(tmp_path, monkeypatch):
    (path := tmp_path / "d.tar").write_bytes(entry("big.csv", size=2**34).tobuf() + bytes(1024))
    with pytest.raises(UserError, match="past the limit of 8,192 MB"):
        contents_of(path)
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(UserError, match="more than 2 files"):
        contents_of(tar(path, CONTENTS))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["肺癌/王堃.csv", "对照/李四.csv"]),
        ("gbk", ["昞.csv", "samples.csv"]),  # its second byte is a backslash
        ("utf-8", ["肺癌/王堃.csv", "contrôle/1.csv"]),
        ("cp437", ["gesund/Müller.csv", "krank/Käthe.csv"]),
    ],
)
def test_names_in_the_code_page_of_the_packing_pc(tmp_path, encoding, names):
    assert set(contents_of(unmarked_zip(tmp_path / "d.zip", names, encoding))) == set(names)
    packed = tar(tmp_path / "d.tar", dict.fromkeys(names, b""), encoding=encoding)
    assert set(contents_of(packed)) == set(names)


def test_accents_from_a_mac_and_marked_names(tmp_path):
    mac = unmarked_zip(tmp_path / "m.zip", ["Mu\u0308ller.csv"], "utf-8")
    assert set(contents_of(mac)) == {"M\u00fcller.csv"}
    with zipfile.ZipFile(path := tmp_path / "d.zip", "w") as archive:
        archive.writestr("Zoë 张𠮷.csv", "1")
    assert set(contents_of(path)) == {"Zoë 张𠮷.csv"}
