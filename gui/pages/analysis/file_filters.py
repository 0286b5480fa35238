"""The files that the dialogs for opening data offer."""

from device.messages import Message

_ARCHIVES = "*.zip *.tar *.tgz *.tbz *.tbz2 *.txz *.tar.gz *.tar.bz2 *.tar.xz"
_DATA = (
    "*.csv *.tsv *.txt *.dat *.tab *.asc *.log *.lvm *.bmerawdata *.gz "
    "*.xlsx *.xlsm *.xlsb *.xls *.ods *.mzML *.mzXML"
)
ARCHIVE_FILES = Message("analysis.filter.archives", patterns=_ARCHIVES)
DATA_FILES = Message("analysis.filter.data", patterns=f"{_ARCHIVES} {_DATA}")
