import io
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pytest
import xlwt

from device.errors import UserError
from engine.datasets.dataset import ImportOptions
from engine.datasets.io.files import File
from engine.datasets.io.workbook import workbook_rows
from engine.datasets.reader import read_dataset

# A cell is a value, or (number, format, the text that a spreadsheet shows for it).
# A sheet is (rows, merged ranges as (top, left, bottom, right), hidden).


def cells_of(rows):
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if cell is not None:
                yield r, c, *(cell[:2] if isinstance(cell, tuple) else (cell, "General"))


def xlsx(path, sheets):
    book = openpyxl.Workbook()
    for title, (rows, merged, hidden) in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if hidden else "visible"
        for r, c, value, number_format in cells_of(rows):
            sheet.cell(r + 1, c + 1, value).number_format = number_format
        for top, left, bottom, right in merged:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def xls(path, sheets):
    book = xlwt.Workbook()
    for title, (rows, merged, hidden) in sheets.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(hidden)
        for r, c, value, number_format in cells_of(rows):
            sheet.write(r, c, value, xlwt.easyxf(num_format_str=number_format))
        for top, left, bottom, right in merged:
            sheet.merge(top, bottom, left, right)
    book.save(path)


def ods(path, sheets):
    def cell(content, span):
        value, _, text = content if isinstance(content, tuple) else (content, "", content)
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        body = f" office:value-type={kind}><text:p>{escape(str(text))}</text:p>"
        return f"<table:table-cell{span}{'>' if value is None else body}</table:table-cell>"

    tables = ""
    for title, (rows, merged, hidden) in sheets.items():
        spans = {
            (top, left): f' table:number-rows-spanned="{bottom - top + 1}"'
            f' table:number-columns-spanned="{right - left + 1}"'
            for top, left, bottom, right in merged
        }
        tables += f'<table:table table:name="{title}" table:style-name="s{hidden}">'
        for r, row in enumerate(rows):
            cells = "".join(cell(each, spans.get((r, c), "")) for c, each in enumerate(row))
            rest = '<table:table-cell table:number-columns-repeated="1000"/>'
            tables += f"<table:table-row>{cells}{rest}</table:table-row>"
        tables += "</table:table>"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    with zipfile.ZipFile(path, "w") as parts:
        parts.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        parts.writestr("META-INF/manifest.xml", "<manifest/>")
        parts.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>"
            '<style:style style:name="sTrue" style:family="table">'
            '<style:table-properties table:display="false"/></style:style>'
            f"</office:automatic-styles><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )


@pytest.fixture(params=[xlsx, xls, ods])
def save(request, tmp_path):
    def save(rows, merged=(), **hidden):
        path = tmp_path / f"book.{request.param.__name__}"
        others = {title: (own, (), True) for title, own in hidden.items()}
        request.param(path, others | {"data": (rows, merged, False)})
        return path

    return save


def read(path):
    return workbook_rows(File.at(path))


def test_codes_keep_their_zeros(save):
    shown = [
        (7, "000", "007"),
        (0, "00", "00"),
        (1234, "000", "1234"),
        (7, '"P"000', "P007"),
        (12034, r"000\-000", "012-034"),
        (7, "[Blue]0000_ ;-0", "0007"),
    ]
    rows = read(save([[None], [None, "007", "1.0", *shown], [None, 7, 7]]))
    assert rows[1] == ["", "007", "1.0", *(text for _, _, text in shown)]
    assert rows[2][:3] == ["", "7", "7"]


def test_measurements_keep_their_values_whatever_is_shown(save):
    shown = [(7.25, "000", "007"), (7, "0.00", "7.00"), (7000, "#,##0", "7,000"), (1, "0%", "100%")]
    rows = read(save([[*shown, (7, '00" V"', "07 V"), (-7, "000", "-007")], [1, 2]]))
    assert rows[0] == ["7.25", "7", "7000", "1", "7", "-7"]


def test_a_table_with_a_merged_title_headings_labels_and_subjects(save):
    rows = [
        ["Study 4"],
        ["sample", "label", "subject", "sensors"],
        [None, None, None, "a", "b"],
        ["01", "cancer", (7, "000", "007"), 1.5, 2],
        ["1", None, None, 3, 4],
        ["02", "control", "7", 5, 6],
        ["2", None, "8", 7, 8],
    ]
    tall = [(1, 0, 2, 0), (1, 1, 2, 1), (1, 2, 2, 2), (3, 1, 4, 1), (3, 2, 4, 2), (5, 1, 6, 1)]
    dataset = read_dataset(
        save(rows, [(0, 0, 0, 4), (1, 3, 1, 4), *tall]), ImportOptions(features="a:b")
    )
    assert [(s.name, s.label, s.subject) for s in dataset.samples] == [
        ("01", "cancer", "007"),
        ("1", "cancer", "007"),
        ("02", "control", "7"),
        ("2", "control", "8"),
    ]
    assert dataset.columns == ("a", "b")
    assert dataset.values.tolist() == [[1.5, 2], [3, 4], [5, 6], [7, 8]]


def test_merging_for_looks_doubles_no_row_or_column(save):
    rows = [["name", None, "age"], ["A", None, 50], [None], ["B", None, 60]]
    merged = [(0, 0, 0, 1), (1, 0, 2, 1), (1, 2, 2, 2), (3, 0, 9, 1), (20, 0, 21, 0)]
    assert read(save(rows, merged)) == [
        ["name", "", "age"],
        ["A", "", "50"],
        ["", "", ""],
        ["B", "", "60"],
    ]


def test_hidden_sheets_are_passed_over(save):
    old = [["x", "y"], [(1, "00", "01"), 2]]
    assert read(save([["a", "b"], [3, 4]], old=old)) == [["a", "b"], ["3", "4"]]
    assert read(save([["code"], ["007"]], old=old)) == [["code"], ["007"]]
    with pytest.raises(UserError, match="hidden sheets: old"):
        read(save([], old=old))


def test_two_visible_tables_are_not_chosen_between(tmp_path):
    xlsx(tmp_path / "b.xlsx", dict.fromkeys("AB", ([[1, 2], [3, 4]], (), False)))
    with pytest.raises(UserError, match="tables on A and B"):
        read(tmp_path / "b.xlsx")


def test_a_workbook_that_is_cut_short_is_explained(save):
    content = save([["a", "b"], [(7, "000", "007"), 4]]).read_bytes()
    for end in (0, 100, len(content) // 2):
        with pytest.raises(UserError, match="not a readable workbook"):
            workbook_rows(File("b.xlsx", end, io.BytesIO(content[:end]).read))


def test_damage_that_makes_calamine_panic_gets_the_usual_error(tmp_path):
    xls(path := tmp_path / "t.xls", {"a": ([["a", "b"], [1.5, 2.5]], [], False)})
    # The last string's flags now promise more bytes than follow.
    path.write_bytes(path.read_bytes().replace(b"\1\0\0b", b"\1\0\xffb"))
    with pytest.raises(UserError, match=r"t\.xls is not a readable workbook: it is damaged"):
        read_dataset(path)
