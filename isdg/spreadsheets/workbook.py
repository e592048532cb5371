"""The user's own workbook, with the answers' columns added to the XML of one sheet.

Every other part is copied as it is. Saving through openpyxl would lose the values of formulas,
shapes and much else. A table from another format is added to a blank workbook in the same way.
"""

import io
import logging
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from lxml import etree
from lxml.etree import SubElement
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE, MAX_COLUMN, MAX_ROW, XLSX, XML_NS

from isdg.core.display import first_few
from isdg.core.errors import IsdgError
from isdg.corpora.tables import Table
from isdg.corpora.workbooks import NS, Element, Sheet, Stream, indexed_cells
from isdg.spreadsheets.answering import ADDED, Answered, added_cells, added_names, answered_grid
from isdg.spreadsheets.table import Json, as_text

log = logging.getLogger(__name__)

MAX_CELL_LENGTH = 32_767
_ADDED_WIDTHS = (40, 10, 30, 8, 80)
# What XML cannot hold is written as `_x000C_`, so text that reads like that is escaped too.
_ESCAPED = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Excel keeps 15 digits of a number, and shows 11.
_SHORT_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_DIGITS_SHOWN = 11
_MACROS = "vbaProject"


def check_fits(table: Table) -> None:
    """Refuse a table that a sheet cannot hold along with its answers."""
    if len(table.titles) + len(table.rows) >= MAX_ROW or _width(table) + len(ADDED) > MAX_COLUMN:
        raise IsdgError(
            f"a sheet holds {MAX_ROW:,} rows of {MAX_COLUMN:,} columns, which is too few for the "
            "table, its merged cells and its answers. Write .csv or .jsonl."
        )


def write_workbook(table: Table, answers: Sequence[Answered], path: Path) -> None:
    sheet = table.sheet or _blank_sheet()
    with ZipFile(io.BytesIO(sheet.data)) as source, ZipFile(path, "w", ZIP_DEFLATED) as target:
        edit = _Edit(source, sheet, table)
        for name in dict.fromkeys(source.namelist()):
            if _MACROS in name:  # Excel refuses an .xlsx file that has them
                continue
            with source.open(name) as old, target.open(name, "w") as new:
                if name == sheet.part:
                    edit.write_sheet(old, new, answers)
                elif name in edit.parts:
                    new.write(_xml(edit.parts[name]))
                else:
                    shutil.copyfileobj(old, new)
    if edit.cut:
        log.warning(
            f"warning: cells that were cut at Excel's limit of {MAX_CELL_LENGTH:,} characters: "
            f"{len(edit.cut):,} ({first_few(edit.cut)}). Their questions were answered from the "
            "whole text, which .csv and .jsonl keep."
        )


class _Edit:
    """The changes to a workbook. `parts` has the changed XML, and `cut` the shortened cells."""

    def __init__(self, archive: ZipFile, sheet: Sheet, table: Table) -> None:
        self.parts: dict[str, Element] = {}
        self.cut: list[str] = []
        self._archive, self._table, self._frame = archive, table, deepcopy(sheet.frame)
        self._header, self._width = len(table.titles) + 1, _width(table)
        self._names = added_names(table) if table.sheet else []
        self._text_style = self._add_text_style()
        self._size_columns()
        self._widen_filters(sheet.part)
        if any(_MACROS in name for name in archive.namelist()):
            self._remove_macros()
        for override in self._part(ARC_CONTENT_TYPES):  # an .xlsm file becomes an .xlsx file
            if override.get("ContentType", "").endswith(".main+xml"):
                override.set("ContentType", XLSX)

    def write_sheet(self, old: IO[bytes], new: IO[bytes], answers: Sequence[Answered]) -> None:
        self._frame.find(f"{NS}sheetData").append(marker := etree.Comment("rows"))
        head, tail = _xml(self._frame).split(etree.tostring(marker))
        new.write(head)
        # lxml repeats the namespaces of the sheet in every row.
        declared = [
            f' xmlns{f":{prefix}" if prefix else ""}="{address}"'.encode()
            for prefix, address in self._frame.nsmap.items()
        ]
        for row in self._own_rows(old, answers) if self._table.sheet else self._new_rows(answers):
            xml = etree.tostring(row, encoding="utf-8", with_tail=False)
            for declaration in declared:
                xml = xml.replace(declaration, b"", 1)
            new.write(xml)
        new.write(tail)

    def _own_rows(self, old: IO[bytes], answers: Sequence[Answered]) -> Iterator[Element]:
        for number, row in Stream(old, "row").numbered():
            if number == self._header:
                # The new headings look like the last of the user's.
                last = max(index for index, name in enumerate(self._table.names) if name)
                style = dict(indexed_cells(row)).get(last, {}).get("s")
                self._put(row, number, dict(enumerate(self._names, self._width)), style)
            elif 0 <= (index := number - self._header - 1) < len(answers):
                self._put(row, number, dict(enumerate(added_cells(answers[index]), self._width)))
            yield row

    def _new_rows(self, answers: Sequence[Answered]) -> Iterator[Element]:
        for number, cells in enumerate(answered_grid(self._table, answers), 1):
            row = self._frame.makeelement(f"{NS}row", r=str(number), nsmap=self._frame.nsmap)
            self._put(row, number, cells)
            yield row

    def _put(
        self, row: Element, number: int, texts: Mapping[int, str], style: str | None = None
    ) -> None:
        """Add cells to a row. Each replaces an empty cell that is there for its format."""
        if not (filled := {index: text for index, text in texts.items() if as_text(text)}):
            return
        cells = dict(indexed_cells(row))
        cells |= {index: SubElement(row, f"{NS}c") for index in filled}
        for index, cell in cells.items():
            cell.set("r", f"{get_column_letter(index + 1)}{number}")
            if index in filled:
                self._fill(cell, filled[index], style)
        row[:] = [cells[index] for index in sorted(cells)]
        row.attrib.pop("spans", None)

    def _fill(self, cell: Element, text: str, style: str | None) -> None:
        if isinstance(text, Json) and text in ("true", "false"):
            cell.set("t", "b")
            SubElement(cell, f"{NS}v").text = str(int(text == "true"))
            return
        if isinstance(text, Json) and _SHORT_NUMBER.fullmatch(text) and len(text) <= _DIGITS_SHOWN:
            SubElement(cell, f"{NS}v").text = text
            return
        units = text.encode("utf-16-le", "surrogatepass")  # which is what Excel counts
        text = units[: 2 * MAX_CELL_LENGTH].decode("utf-16-le", "replace")
        if len(units) > 2 * MAX_CELL_LENGTH:
            text = f"{text[:-1]}…"
            self.cut.append(cell.get("r"))
        cell.set("t", "inlineStr")
        if style := self._text_style if text.startswith(tuple("=+-@")) else style:
            cell.set("s", style)
        run = SubElement(SubElement(cell, f"{NS}is"), f"{NS}t", {f"{{{XML_NS}}}space": "preserve"})
        run.text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)

    def _add_text_style(self) -> str | None:
        """The number of a new style in which `=1+1` stays text even when someone edits it."""
        if ARC_STYLE not in self._archive.namelist():
            return None
        if (styles := self._part(ARC_STYLE).find(f"{NS}cellXfs")) is None or not len(styles):
            return None
        styles.append(deepcopy(styles[0]))
        styles[-1].set("quotePrefix", "1")
        styles.set("count", str(len(styles)))
        return str(len(styles) - 1)

    def _size_columns(self) -> None:
        """The new columns get widths of their own, and show even among hidden ones."""
        first, last = self._width + 1, self._width + len(ADDED)
        spans = [
            {"min": str(column), "max": str(column), "width": str(width), "customWidth": "1"}
            for column, width in enumerate(_ADDED_WIDTHS, first)
        ]
        for old in self._frame.iterfind(f"{NS}cols/{NS}col"):
            start, end = int(old.get("min")), int(old.get("max"))
            for low, high in ((start, min(end, first - 1)), (max(start, last + 1), end)):
                if low <= high:
                    spans.append({**old.attrib, "min": str(low), "max": str(high)})
        etree.strip_elements(self._frame, f"{NS}cols")
        self._frame.find(f"{NS}sheetData").addprevious(cols := SubElement(self._frame, f"{NS}cols"))
        for span in sorted(spans, key=lambda span: int(span["min"])):
            SubElement(cols, f"{NS}col", span)
        for dimension in self._frame.iterfind(f"{NS}dimension"):
            area = CellRange(f"A1:{get_column_letter(last)}{self._header + len(self._table.rows)}")
            dimension.set("ref", area.union(CellRange(dimension.get("ref"))).coord)

    def _widen_filters(self, part: str) -> None:
        """A filter or an Excel table takes in the new columns, so that sorting moves them too."""
        areas = [*self._frame.iterfind(f"{NS}autoFilter")]
        if (links := get_rels_path(part)) in self._archive.namelist():
            for link in get_dependents(self._archive, links):
                if link.Type.endswith("/table"):
                    table = self._part(link.target)
                    if table.get("tableType", "worksheet") == "worksheet":  # no query fills it
                        areas += [table, *table.iterfind(f"{NS}autoFilter")]
        for element in areas:
            area = CellRange(element.get("ref", "A1"))
            if (area.min_row, area.max_col) != (self._header, self._width):
                continue
            area.expand(right=len(ADDED))
            element.set("ref", area.coord)
            for columns in element.iterfind(f"{NS}tableColumns"):
                taken = max(int(column.get("id", 0)) for column in columns)
                for number, name in enumerate(self._names, taken + 1):
                    SubElement(columns, f"{NS}tableColumn", id=str(number), name=name)
                columns.set("count", str(len(columns)))

    def _remove_macros(self) -> None:
        log.info("an .xlsx file holds no macros, so they are left out of the answered workbook.")
        for name in self._archive.namelist():
            if name == ARC_CONTENT_TYPES or name.endswith("workbook.xml.rels"):
                entries = self._part(name)
                entries[:] = [one for one in entries if _MACROS not in " ".join(one.values())]

    def _part(self, name: str) -> Element:
        if name not in self.parts:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            self.parts[name] = etree.fromstring(self._archive.read(name), parser)
        return self.parts[name]


def _width(table: Table) -> int:
    return table.sheet.width if table.sheet else len(table.names)


def _blank_sheet() -> Sheet:
    openpyxl.Workbook().save(file := io.BytesIO())
    with ZipFile(file) as archive:
        frame = etree.fromstring(archive.read(part := "xl/worksheets/sheet1.xml"))
    return Sheet(file.getvalue(), part, frame, 0)


def _xml(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
