"""The MS1 scans of an mzML or mzXML file, through pyteomics."""

__lazy_modules__ = ["lxml.etree", "pyteomics", "pyteomics.auxiliary"]

import io
import zlib
from collections import defaultdict
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from lxml.etree import XMLSyntaxError
from pyteomics import mzml, mzxml
from pyteomics.auxiliary import PyteomicsError

from device.errors import UserError
from device.messages import Message
from engine.datasets.io.files import File
from engine.datasets.io.limits import MAX_FILE_BYTES, check_size
from engine.datasets.io.scan import Polarity, Scan


def _is_ms1(scan: dict[str, Any]) -> bool:
    unstated = 2 if "MSn spectrum" in scan else 1
    return float(scan.get("ms level", scan.get("msLevel", unstated))) == 1


def _polarity(scan: dict[str, Any]) -> Polarity | None:
    """mzML has a term for it, on the spectrum or in version 1.0 on its scan; mzXML has a sign."""
    terms = {*scan, *scan.get("spectrumDescription", {}).get("scan", ())}
    for each in scan.get("scanList", {}).get("scan", ()):
        terms.update(each)
    if "positive scan" in terms or scan.get("polarity") == "+":
        return Polarity.POSITIVE
    if "negative scan" in terms or scan.get("polarity") == "-":
        return Polarity.NEGATIVE
    return None


def read_scans(file: File) -> Iterator[Scan]:
    inflated = 0

    def inflate(packed: bytes) -> bytes:
        nonlocal inflated
        stream = zlib.decompressobj()
        content = stream.decompress(packed, MAX_FILE_BYTES - inflated + 1)
        inflated += len(content)
        check_size(file.name, inflated)
        if packed and not stream.eof:
            raise ValueError(Message("files.cause.array_cut_short"))
        return content

    source = io.BytesIO(file.read())
    # Without huge_tree, the parser stops at an array of 10 MB.
    options = {"use_index": False, "huge_tree": True}
    try:
        if file.suffix == ".mzml":
            # Left without a vocabulary, pyteomics would fetch one from the network.
            blank: dict[str, Any] = defaultdict(lambda: SimpleNamespace(name=None, relationship=()))
            reader = mzml.MzML(source, cv=blank, **options)
        else:
            reader = mzxml.MzXML(source, **options)
        reader.compression_type_map = reader.compression_type_map | {"zlib compression": inflate}
        for scan in reader:
            mz, intensity = scan.get("m/z array", ()), scan.get("intensity array", ())
            if not _is_ms1(scan) or not len(mz):
                continue
            announced = scan.get("defaultArrayLength", scan.get("peaksCount", len(mz)))
            if not len(mz) == len(intensity) == int(announced):
                raise ValueError(Message("files.cause.arrays_damaged"))
            centroided = "centroid spectrum" in scan or bool(scan.get("centroided"))
            yield Scan(mz, intensity, centroided, _polarity(scan))
    except RecursionError as error:
        raise UserError(Message("files.nested_too_deeply", file=file.name)) from error
    except (XMLSyntaxError, PyteomicsError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise UserError(Message("files.xml_unreadable", file=file.name, cause=error)) from error
