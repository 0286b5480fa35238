"""One spectrum from a file: text, mzML, mzXML or a Bruker flex folder."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from device.errors import UserError
from device.messages import Message, listed
from engine.datasets.io.bruker import read_flex
from engine.datasets.io.clock import Note, has_clock_column
from engine.datasets.io.files import File
from engine.datasets.io.formats import ScanFormat, format_of, read_table
from engine.datasets.io.scan import Scan
from engine.datasets.io.table import Table
from engine.signals.mz_axis import is_uneven

_MZ = (re.compile(r"m/[zq]|^mz"), re.compile(r"mass$|mass\W"))
_INTENSITY = (re.compile(r"intens|^int\b"), re.compile(r"^(abund|height|count|signal(?!.*noise))"))
"""The surer names first."""
_MOST_EMPTY = 0.1


def _named(table: Table, patterns: Sequence[re.Pattern[str]]) -> list[int]:
    found = ([c for c, key in enumerate(table.keys) if pattern.search(key)] for pattern in patterns)
    return next(filter(None, found), [])


def holds_spectrum(table: Table) -> bool:
    """Whether it has m/z and intensity: by name, or as two columns with the first sorted."""
    masses, header = _named(table, _MZ), table.header
    if len(header) != 2:
        return bool(masses and _named(table, _INTENSITY)) and table.find("label") is None
    if masses:
        return True
    is_indexed = header[1] and not header[0]
    if has_clock_column(table) or is_indexed or not all(map(table.is_numeric, (0, 1))):
        return False
    steps = np.diff(table.numbers([0])[:, 0])
    is_sorted = len(steps) and ((steps >= 0).all() or (steps <= 0).all())
    return bool(is_sorted and np.mean(steps != 0) > 0.5)


def read_spectrum(file: File, note: Note = lambda _: None) -> Scan:
    if file.calibration:
        scan = read_flex(file.name, file.read(), file.calibration.read(), note)
        return _tidied(file.name, scan, note)
    if isinstance(row := format_of(file), ScanFormat):
        return _mean_scan(file.name, row.read(file), note)
    return spectrum_in(read_table(file, all_numbers=True), note)


def spectrum_in(table: Table, note: Note) -> Scan:
    masses, intensities = _named(table, _MZ), _named(table, _INTENSITY)
    if len(table.header) == 2:
        masses, intensities = ([1], [0]) if masses == [1] or intensities == [0] else ([0], [1])
    if len(masses) != 1 or len(intensities) != 1:
        columns = listed(filter(None, table.header)) or Message("files.no_header")
        raise UserError(Message("files.spectrum_columns", file=table.name, columns=columns))
    (mz,), (intensity,) = masses, intensities
    if len(table.header) > 2:
        names = table.header
        note(Message("files.note.spectrum_columns", mz=names[mz], intensity=names[intensity]))
    numbers = table.numbers([mz, intensity])
    return _tidied(table.name, Scan(numbers[:, 0], numbers[:, 1], False), note)


def _tidied(name: str, scan: Scan, note: Note) -> Scan:
    mz, intensity = scan.mz, scan.intensity
    present = np.isfinite(mz) & np.isfinite(intensity)
    if present.sum() < max(2, (1 - _MOST_EMPTY) * len(mz)):
        raise UserError(
            Message("files.too_few_points", file=name, usable=present.sum(), count=len(mz))
        )
    if not present.all():
        note(Message("files.note.empty_points"))
    mz, intensity = mz[present].astype(float), intensity[present].astype(float)
    if not (np.diff(mz) > 0).all():
        mz, place, repeats = np.unique(mz, return_inverse=True, return_counts=True)
        intensity = np.bincount(place, intensity) / repeats
        if repeats.max() > 1:
            note(Message("files.note.repeated_mz"))
    return Scan(mz, intensity, scan.is_peak_list or is_uneven(mz), scan.polarity)


def _mean_scan(name: str, read: Iterable[Scan], note: Note) -> Scan:
    scans = [_tidied(name, scan, note) for scan in read if len(scan.mz) > 1]
    if not scans:
        raise UserError(Message("files.no_ms1", file=name))
    if len(scans) == 1:
        return scans[0]
    polarity, *opposite = {scan.polarity for scan in scans if scan.polarity} or [None]
    if opposite:
        raise UserError(Message("files.both_polarities", file=name))
    note(Message("files.note.mean_scan"))
    if any(scan.is_peak_list for scan in scans):
        mz, place = np.unique(np.concatenate([scan.mz for scan in scans]), return_inverse=True)
        total = np.bincount(place, np.concatenate([scan.intensity for scan in scans]))
        return Scan(mz, total / len(scans), True, polarity)
    mz = max((scan.mz for scan in scans), key=len)
    profiles = (np.interp(mz, scan.mz, scan.intensity, left=0, right=0) for scan in scans)
    return Scan(mz, sum(profiles, np.zeros(len(mz))) / len(scans), False, polarity)
