"""One spectrum from a file: text, mzML, mzXML or a Bruker flex folder."""

import re

import numpy as np

from device.errors import UserError
from engine.datasets.bruker import read_flex
from engine.datasets.files import File
from engine.datasets.layout import read_table
from engine.datasets.mz_xml import read_scans
from engine.datasets.recording_file import Note, has_clock_column
from engine.datasets.table import Table
from engine.spectra.axis import Spectrum, is_uneven

XML_FILES = {".mzml", ".mzxml"}
_MZ = re.compile(r"(m/?z|mass|m/q)(\W|$)")
_INTENSITY = re.compile(r"int|abund|count|height|signal")
_MOST_EMPTY = 0.1


def is_instrument_file(file: File) -> bool:
    return file.suffix in XML_FILES or file.calibration is not None


def _named(table: Table, pattern: re.Pattern[str]) -> int | None:
    return next((column for column, key in enumerate(table.keys) if pattern.match(key)), None)


def holds_spectrum(table: Table) -> bool:
    """A column named m/z; or two columns, the first rising, and neither a clock nor an index."""
    if _named(table, _MZ) is not None:
        return table.find("label") is None
    if (
        len(table.header) != 2
        or has_clock_column(table)
        or (table.header[1] and not table.header[0])
    ):
        return False
    return (
        table.is_numeric(0)
        and table.is_numeric(1)
        and bool((np.diff(table.numbers([0])[:, 0]) > 0).all())
    )


def read_spectrum(file: File, note: Note = lambda _: None) -> Spectrum:
    if file.calibration:
        spectrum = read_flex(file.name, file.read(), file.calibration.read())
        return _tidied(file.name, spectrum.mz, spectrum.intensity, False, note)
    if file.suffix in XML_FILES:
        return _mean_scan(file, note)
    return spectrum_in(read_table(file, all_numbers=True), note)


def spectrum_in(table: Table, note: Note) -> Spectrum:
    mz, intensity = _named(table, _MZ), _named(table, _INTENSITY)
    if len(table.header) == 2:
        mz = int(mz == 1 or intensity == 0)
        intensity = 1 - mz
    if mz is None or intensity is None:
        raise UserError(f"{table.name} is no spectrum: it needs two columns, m/z and intensity.")
    numbers = table.numbers([mz, intensity])
    return _tidied(table.name, numbers[:, 0], numbers[:, 1], False, note)


def _tidied(
    name: str, mz: np.ndarray, intensity: np.ndarray, centroided: bool, note: Note
) -> Spectrum:
    present = np.isfinite(mz) & np.isfinite(intensity)
    if present.sum() < max(2, (1 - _MOST_EMPTY) * len(mz)):
        raise UserError(f"{name} has {present.sum()} usable points of {len(mz)}. Export it again.")
    if not present.all():
        note("Points with an empty cell are left out")
    mz, intensity = mz[present].astype(float), intensity[present].astype(float)
    if not (np.diff(mz) > 0).all():
        mz, place, repeats = np.unique(mz, return_inverse=True, return_counts=True)
        intensity = np.bincount(place, intensity) / repeats
        if repeats.max() > 1:
            note("Intensities at a repeated m/z are averaged")
    return Spectrum(mz, intensity, centroided or is_uneven(mz))


def _mean_scan(file: File, note: Note) -> Spectrum:
    scans = [_tidied(file.name, *scan, note) for scan in read_scans(file) if len(scan[0]) > 1]
    if not scans:
        raise UserError(f"{file.name} holds no MS1 spectrum.")
    if len(scans) == 1:
        return scans[0]
    note("A file of several MS1 scans is one sample, their mean")
    if any(scan.is_peak_list for scan in scans):
        mz, place = np.unique(np.concatenate([scan.mz for scan in scans]), return_inverse=True)
        total = np.bincount(place, np.concatenate([scan.intensity for scan in scans]))
        return Spectrum(mz, total / len(scans), True)
    mz = max((scan.mz for scan in scans), key=len)
    profiles = (np.interp(mz, scan.mz, scan.intensity, left=0, right=0) for scan in scans)
    return Spectrum(mz, sum(profiles, np.zeros(len(mz))) / len(scans), False)
