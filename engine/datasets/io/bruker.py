"""A Bruker flex spectrum: detector counts in `fid`, and their calibration in `acqu`.

Bruker does not publish the format. The fields mean what Gibb's readBrukerFlexData takes them to.
"""

import re

import numpy as np
from numpy.polynomial import Polynomial

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.clock import Note
from engine.datasets.io.scan import Polarity, Scan

Fields = dict[str, str]

_POLARITIES = {"0": Polarity.NEGATIVE, "1": Polarity.POSITIVE}
"""By POLARI. The field IONIZATION MODE says LD+ for either."""
_CALIBRATION = re.compile(r"(V[\d.]+C(\w+)CalibrationConstants)([^V>]*)")
_CUBIC = "V1.0CTOF2CalibrationConstants"
_NEWTON_STEPS = 8


def read_flex(name: str, fid: bytes, acqu: bytes, note: Note) -> Scan:
    fields = _fields(acqu)
    try:
        if _holds_fragments(fields):
            raise UserError(Message("files.bruker.fragments", file=name))
        announced = int(fields["TD"])
        order = ">" if fields.get("BYTORDA") == "1" else "<"
        counts = np.frombuffer(fid, f"{order}i4", count=min(announced, len(fid) // 4))
        with np.errstate(all="raise", under="ignore"):
            mz = _with_hpc(_axis(name, fields, len(counts)), fields)
        if not (np.diff(mz) > 0).all():
            raise ValueError(Message("files.cause.mz_not_rising"))
    except KeyError as error:
        raise UserError(Message("files.bruker.field_lacking", file=name, field=error)) from error
    except (ValueError, ArithmeticError) as error:
        raise UserError(Message("files.bruker.bad_calibration", file=name, cause=error)) from error
    if len(counts) < announced:
        note(Message("files.note.short_fid"))
    polarity = _POLARITIES.get(fields.get("POLARI", ""))
    return Scan(mz, counts[len(counts) - len(mz) :].astype(float), False, polarity)


def _fields(acqu: bytes) -> Fields:
    """JCAMP-DX: a value runs to the next label, and $$ begins a comment. Commas are decimal."""
    lines = (line.partition(b"$$")[0] for line in acqu.splitlines())
    text = b"\n".join(lines).decode("latin-1").replace(",", ".")
    records = (record.partition("=") for record in re.split(r"(?m)^##\$?", text))
    return {label: value.strip() for label, _, value in records}


def _is_set(fields: Fields, label: str) -> bool:
    return float(fields.get(label) or 0) != 0


def _holds_fragments(fields: Fields) -> bool:
    lifted = _is_set(fields, "Lift1") and _is_set(fields, "Lift2")
    return _is_set(fields, "SPType") or _is_set(fields, "TLift") or lifted


def _axis(name: str, fields: Fields, count: int) -> np.ndarray:
    """The m/z of the points after time zero.

    With u = sqrt(m/z + offset), the flight time is ml2 + sqrt(1e12 / ml1) u + ml3 u² + cubic u³.
    """
    block = _CALIBRATION.search(fields.get("NTBCal", ""))
    if not block or block[2] == "TOF":
        delay, dwell, ml2, ml1, ml3 = (
            float(fields[label]) for label in ("DELAY", "DW", "ML2", "ML1", "ML3")
        )
        cubic = offset = 0.0
    elif block[1] == _CUBIC:
        # The block's own delay counts: the field DELAY is rounded down to whole nanoseconds.
        delay, dwell, ml2, ml1, ml3, cubic, offset = map(float, block[3].split()[:7])
    else:
        raise UserError(
            Message("files.bruker.unknown_calibration", file=name, calibration=block[1])
        )
    if not (ml1 > 0 and dwell > 0 and np.isfinite([delay, ml2, ml3, cubic, offset]).all()):
        raise ValueError(Message("files.cause.constant_out_of_range"))
    flight, linear = delay + dwell * np.arange(count) - ml2, (1e12 / ml1) ** 0.5
    flight = flight[flight > 0]
    # This form of the quadratic's root holds for ml3 = 0 too.
    root = 2 * flight / (linear + np.sqrt(linear**2 + 4 * ml3 * flight))
    if cubic:
        curve = Polynomial([0, linear, ml3, cubic])
        for _ in range(_NEWTON_STEPS):
            root -= (curve(root) - flight) / curve.deriv()(root)
        if not (np.allclose(curve(root), flight, rtol=1e-10) and (root > 0).all()):
            raise ValueError(Message("files.cause.cubic_fails"))
    mz = root**2 - offset
    return mz[mz > 0]


def _with_hpc(mz: np.ndarray, fields: Fields) -> np.ndarray:
    """High Precision Calibration subtracts a polynomial of m/z (Gobom et al., 2002)."""
    # HPClUse says yes in many files that have no such polynomial.
    if fields.get("HPClUse") != "yes" or not all(
        _is_set(fields, label) for label in ("HPClOrd", "HPClBLo", "HPClBHi")
    ):
        return mz
    terms = re.search(r"VectorDouble\s+(\d+)([^c]*)c2", fields["HPCStr"])
    if not terms or len(terms[2].split()) != int(terms[1]):
        raise ValueError(Message("files.cause.hpc_incomplete"))
    within = mz.clip(float(fields["HPClBLo"]), float(fields["HPClBHi"]))
    correction = Polynomial(list(map(float, terms[2].split())))(within)
    # Beyond its limits the correction fades like this in Bruker's own exports.
    return mz - correction * np.exp(-((mz - within) ** 2))
