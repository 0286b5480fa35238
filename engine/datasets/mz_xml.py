"""The MS1 scans of an mzML or mzXML file, through pyteomics."""

import io
import zlib
from collections import defaultdict
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from device.errors import UserError
from engine.datasets.files import MAX_FILE_BYTES, File, check_size

Scan = tuple[np.ndarray, np.ndarray, bool]
"""m/z, intensity, and whether the file calls it centroided."""


def read_scans(file: File) -> Iterator[Scan]:
    from lxml.etree import XMLSyntaxError
    from pyteomics import mzml, mzxml
    from pyteomics.auxiliary import PyteomicsError

    inflated = 0

    def inflate(packed: bytes) -> bytes:
        nonlocal inflated
        content = zlib.decompressobj().decompress(packed, MAX_FILE_BYTES - inflated + 1)
        inflated += len(content)
        check_size(file.name, inflated)
        return content

    source = io.BytesIO(file.read())
    try:
        if file.suffix == ".mzml":
            # Left without a vocabulary, pyteomics would fetch one from the network.
            blank: dict[str, Any] = defaultdict(lambda: SimpleNamespace(name=None, relationship=()))
            reader = mzml.MzML(source, use_index=False, cv=blank)
        else:
            reader = mzxml.MzXML(source, use_index=False)
        reader.compression_type_map = reader.compression_type_map | {"zlib compression": inflate}
        for scan in reader:
            mz, intensity = scan.get("m/z array", ()), scan.get("intensity array", ())
            if float(scan.get("ms level", scan.get("msLevel", 1))) != 1 or not len(mz):
                continue
            if not len(mz) == len(intensity) == int(scan.get("defaultArrayLength", len(mz))):
                raise ValueError("its arrays are damaged, or packed by numpress")
            yield mz, intensity, "centroid spectrum" in scan or bool(scan.get("centroided"))
    except (XMLSyntaxError, PyteomicsError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise UserError(f"{file.name} cannot be read: {error}. Export it again.") from error
