"""The files that the dialogs for opening data offer."""

_ARCHIVES = "*.zip *.tar *.tgz *.tbz *.tbz2 *.txz *.tar.gz *.tar.bz2 *.tar.xz"
_DATA = (
    "*.csv *.tsv *.txt *.dat *.tab *.asc *.log *.lvm *.bmerawdata *.gz "
    "*.xlsx *.xlsm *.xlsb *.xls *.ods *.mzML *.mzXML"
)
ARCHIVE_FILES = f"Archives ({_ARCHIVES})"
DATA_FILES = f"Data ({_ARCHIVES} {_DATA});;All files (*)"
