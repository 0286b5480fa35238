"""Turns a report into the HTML that Qt lays out."""

import html
from itertools import zip_longest

from PySide6.QtGui import QImage

from engine.reports.document import Blanks, Block, Facts, Figure, Heading, Paragraph, Report, Table

STYLE_SHEET = """
body { font-size: 9pt; }
h1 { font-size: 18pt; margin-bottom: 0; }
h2 { font-size: 12pt; color: #0b7285; margin-top: 14px; margin-bottom: 4px; }
p { margin-top: 3px; margin-bottom: 3px; }
.muted { color: #5f6a76; }
.warning { color: #8a5a00; font-weight: bold; }
th, td { font-size: 7pt; padding: 2px 3px; }
td { white-space: pre; }
td.fact { font-size: 9pt; white-space: normal; padding: 2px 6px 2px 0; }
table.blanks { border-collapse: collapse; margin-top: 44px; }
td.blank { font-size: 8pt; padding: 3px 0; border-top: 1px solid #5f6a76; }
.sender { font-size: 11pt; font-weight: bold; margin: 0; }
.result { font-size: 14pt; font-weight: bold; }
th { color: #5f6a76; }
"""


def _element(tag: str, text: str, attributes: str = "") -> str:
    """The only way text gets into a report, so that it stays text."""
    return f"<{tag} {attributes}>{html.escape(text)}</{tag}>"


def _table(table: Table) -> str:
    head = "".join(_element("th", heading, 'align="left"') for heading in table.headings)
    body = ""
    for place, row in enumerate(table.rows):
        cells = "".join(_element("td", cell) for cell in row)
        body += f'<tr bgcolor="{"#ffffff" if place % 2 else "#f2f4f6"}">{cells}</tr>'
    return f'<table width="100%" cellspacing="0"><thead><tr>{head}</tr></thead>{body}</table>'


def _facts(facts: Facts) -> str:
    rows = ""
    for pairs in zip_longest(*(column.items() for column in facts.columns), fillvalue=("", "")):
        cells = (
            _element("td", title, 'class="fact muted" width="17%"')
            + _element("td", value, 'class="fact" width="33%"')
            for title, value in pairs
        )
        rows += f"<tr>{''.join(cells)}</tr>"
    return f'<table width="100%" cellspacing="0">{rows}</table>'


def _blanks(blanks: Blanks) -> str:
    gap, width = '<td width="4%"></td>', 104 / len(blanks.titles) - 4
    cells = (_element("td", t, f'class="blank muted" width="{width:.1f}%"') for t in blanks.titles)
    return f'<table class="blanks" width="100%" cellspacing="0"><tr>{gap.join(cells)}</tr></table>'


def _block(block: Block, images: dict[str, QImage], width: int) -> str:
    match block:
        case Heading(text, new_page):
            return _element("h2", text, 'style="page-break-before: always"' if new_page else "")
        case Paragraph(text, style, lead):
            styled = f'class="{style}"'
            if lead:
                return f"<p>{_element('b', lead, styled)} {_element('span', text)}</p>"
            return _element("p", text, styled)
        case Table():
            return _table(block)
        case Facts():
            return _facts(block)
        case Blanks():
            return _blanks(block)
        case Figure(name):
            height = width * images[name].height() // images[name].width()
            return f'<p><img src="{name}" width="{width}" height="{height}"></p>'


def html_of(report: Report, images: dict[str, QImage], figure_width: int) -> str:
    blocks = "".join(_block(block, images, figure_width) for block in report.blocks)
    head = "".join(
        _element("p", line, 'class="muted"' if place else 'class="sender"')
        for place, line in enumerate(report.letterhead)
    )
    return f"<body>{head}{_element('h1', report.title)}{blocks}</body>"
