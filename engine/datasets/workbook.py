"""A workbook's table, as rows of text cells."""

import io
import zipfile

from device.errors import UserError
from engine.datasets.cells import check_cell_count
from engine.datasets.files import File, check_size
from engine.words import listed

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def workbook_rows(file: File) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    name, content = file.name, file.read()
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_size(name, sum(part.file_size for part in parts))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            workbook.get_sheet_by_name(title, load_merged_cells=False)
            for title in workbook.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{name} is not a readable workbook: {error}. Save it again.") from error
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        titles = listed(sheet.name for sheet in tables)
        raise UserError(f"{name} has tables on {titles}. Save the one that you mean by itself.")
    if not tables:
        return []
    check_cell_count(name, tables[0].total_height * tables[0].total_width)
    rows = tables[0].to_python(skip_empty_area=False)
    return [
        [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row] for row in rows
    ]
