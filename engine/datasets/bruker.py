"""A Bruker flex spectrum: detector counts in `fid`, and their calibration in `acqu`."""

import re

import numpy as np

from device.errors import UserError
from engine.spectra.axis import Spectrum


def read_flex(name: str, fid: bytes, acqu: bytes) -> Spectrum:
    fields = dict(re.findall(r"^##\$(\w+)= *(.*?)\s*$", acqu.decode("latin-1"), re.MULTILINE))
    if fields.get("HPClUse") == "yes" or "CTOF2CalibrationConstants" in fields.get("NTBCal", ""):
        raise UserError(
            f"{name} has a higher-order calibration, which is not read. Export it as mzML."
        )
    try:
        delay, dwell, ml1, ml2, ml3 = (
            float(fields[k]) for k in ("DELAY", "DW", "ML1", "ML2", "ML3")
        )
        order = ">" if fields.get("BYTORDA") == "1" else "<"
        counts = np.frombuffer(fid, f"{order}i4", count=int(fields["TD"]))
        # The flight time is ml2 + b sqrt(m) + ml3 m. This root holds for ml3 = 0 too.
        flight, b = delay + dwell * np.arange(len(counts)) - ml2, (1e12 / ml1) ** 0.5
        with np.errstate(invalid="raise"):
            root = 2 * flight / (b + np.sqrt(b**2 + 4 * ml3 * flight))
    except (KeyError, ValueError, ArithmeticError) as error:
        raise UserError(
            f"{name}: its fid and acqu do not fit together ({error}). Copy it again."
        ) from error
    return Spectrum(root[root > 0] ** 2, counts[root > 0].astype(float), False)
