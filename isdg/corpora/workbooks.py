"""Excel's .xlsx workbooks. openpyxl finds the sheets and their formats, and rows are streamed.

openpyxl's own sheets take a kilobyte for a cell, also for each empty one of a merged range.
"""

import io
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import IO, Any, NamedTuple

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import numbers
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import MAX_ROW, SHARED_STRINGS, SHEET_MAIN_NS

from isdg.core import limits
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.corpora.cell_formats import REGIONAL, Formatted, Unusable
from isdg.corpora.fields import Columns
from isdg.corpora.tables import BLANK, HEADER_WITHIN_LINES, Table, TableRow

NS = f"{{{SHEET_MAIN_NS}}}"
# The dates and times of Chinese, Japanese, Korean and Thai Excel, which openpyxl does not know.
_REGIONAL_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}

Element = Any  # of lxml


class Sheet(NamedTuple):
    """Where a table lies in a workbook.

    data:  the whole file
    part:  the sheet's name in its zip archive
    frame: the sheet's XML without its rows
    width: the columns that values, formulas and merged cells take, from the header down
    """

    data: bytes
    part: str
    frame: Element
    width: int


def sheet_table(data: bytes, name: str | None, columns: Columns) -> Table:
    """The table on the named sheet, or else on the only one with a table of questions."""
    try:
        book = _Workbook(data)
        if name is not None and name not in book.parts:
            names = ", ".join(map(quoted, book.parts))
            raise IsdgError(f"it has no sheet {quoted(name)}. Name one of {names}.")
        wanted = [name] if name else book.parts
        tables = {one: table for one in wanted if (table := book.table(one, columns))}
    except (IsdgError, MemoryError):
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise
        raise IsdgError(
            "it is not an .xlsx workbook that can be opened: it is damaged, has a password, or is "
            "an .xls or .ods file or a zip archive. Save it as .xlsx or CSV UTF-8, or unpack it."
        ) from None
    if not tables:
        raise columns.no_header()
    filled = [name for name, table in tables.items() if table.rows] or list(tables)
    chosen = [name for name in filled if name not in book.hidden] or filled
    if len(chosen) > 1:
        raise IsdgError(
            f"the sheets {', '.join(map(quoted, chosen))} all hold questions. Choose one by "
            f"adding its name to the file's, as in {quoted(f'FILE.xlsx#{chosen[0]}')}."
        )
    return tables[chosen[0]]


class Stream:
    """The elements of one tag in an XML file, one at a time. `rest` is the XML without them."""

    def __init__(self, file: IO[bytes], tag: str) -> None:
        self._tag = NS + tag
        self._events = etree.iterparse(file, tag=self._tag, resolve_entities=False)

    def __iter__(self) -> Iterator[Element]:
        for _, element in self._events:
            yield element
            element.clear(keep_tail=True)  # the parser may still be working on what follows
            while element.getprevious() is not None:
                del element.getparent()[0]
        etree.strip_elements(self.rest, self._tag)

    def numbered(self) -> Iterator[tuple[int, Element]]:
        """Rows with their numbers, from 1. A row that states none follows the one before."""
        number = 0
        for row in self:
            number = int(float(row.get("r", number + 1)))
            if not 1 <= number <= MAX_ROW:
                raise IsdgError(f"it has a row {number:,}, and a sheet has rows 1 to {MAX_ROW:,}.")
            yield number, row

    @property
    def rest(self) -> Element:
        return self._events.root


def indexed_cells(row: Element) -> Iterator[tuple[int, Element]]:
    """A row's cells with their columns, from 0. A cell that states none follows the one before."""
    index = -1
    for cell in row.iterchildren(f"{NS}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        index = column_index_from_string(letters) - 1 if letters else index + 1
        yield index, cell


class _Workbook:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_size(sum(member.file_size for member in archive.infolist()))
        reader = ExcelReader(io.BytesIO(data), keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        self._data, self._archive, self._book = data, reader.archive, reader.wb
        sheets = [
            (sheet, link)
            for sheet, link in reader.parser.find_sheets()
            if link.Type.endswith("/worksheet") and link.target in reader.valid_files
        ]
        self.parts = {sheet.name: link.target for sheet, link in sheets}
        self.hidden = {sheet.name for sheet, _ in sheets if sheet.state != "visible"}
        self._strings = []
        if (strings := reader.package.find(SHARED_STRINGS)) is not None:
            with self._archive.open(strings.PartName[1:]) as file:
                self._strings = list(map(_text, Stream(file, "si")))
        self._number = lru_cache(4096)(self._formatted)

    def table(self, name: str, columns: Columns) -> Table | None:
        rows: dict[int, dict[int, str]] = {}
        depths: dict[int, int] = {}  # the last row in which each column is used
        with self._archive.open(self.parts[name]) as file:
            for number, row in (stream := Stream(file, "row")).numbered():
                for index, cell in indexed_cells(row):
                    if text := self._value(cell, index, number):
                        rows.setdefault(number, {})[index] = text
                    if text is not None:
                        depths[index] = number
        merges = stream.rest.iterfind(f"{NS}mergeCells/{NS}mergeCell")
        ranges = [CellRange(merge.get("ref")) for merge in merges]
        _fill_merged(rows, ranges)
        top = islice(rows.items(), HEADER_WITHIN_LINES)
        header = columns.find_header((n, tuple(row[i] for i in sorted(row))) for n, row in top)
        if header is None:
            return None
        widths = [index + 1 for index, depth in depths.items() if depth >= header]
        widths += [merged.max_col for merged in ranges if merged.max_row >= header]
        sheet = Sheet(self._data, self.parts[name], stream.rest, max(widths))
        grid = [TableRow(rows[n]) if n in rows else BLANK for n in range(1, max(rows) + 1)]
        return Table.below(header - 1, grid, sheet=sheet)

    def _value(self, cell: Element, index: int, row: int) -> str | None:
        """The text that a cell shows. None if it holds neither a value nor a formula."""
        parts = {part.tag.removeprefix(NS): part for part in cell.iterchildren(etree.Element)}
        kind, stored = cell.get("t", "n"), parts["v"].text if "v" in parts else None
        if "is" in parts:
            return _text(parts["is"])
        if stored and kind == "e":
            return _unusable(stored, index, row, f"is the error {quoted(stored)}", "Correct it.")
        if stored and kind == "s":
            return self._strings[int(stored)]
        if stored and kind == "b":
            return "TRUE" if stored in ("1", "true") else "FALSE"
        if stored and kind in ("n", "d"):
            return self._number(stored, kind, int(cell.get("s") or 0))
        if stored or "f" not in parts:
            return unescape(stored) if stored else None
        formula = f"={parts['f'].text or ''}"
        if kind != "n":  # it gave the empty text
            return ""
        if formula.startswith("=="):  # a heading, which its writer took for a formula
            return formula
        remedy = "Open the workbook in a spreadsheet and save it again."
        return _unusable(formula, index, row, "is a formula that was never calculated", remedy)

    def _formatted(self, stored: str, kind: str, style: int) -> Formatted:
        code = self._book._cell_styles[style].numFmtId
        if code >= numbers.BUILTIN_FORMATS_MAX_SIZE:
            pattern = self._book._number_formats[code - numbers.BUILTIN_FORMATS_MAX_SIZE]
        else:
            pattern = REGIONAL if code in _REGIONAL_FORMATS else numbers.builtin_format_code(code)
        is_date = pattern == REGIONAL or style in self._book._date_formats
        if kind == "d":
            return Formatted.of(from_ISO8601(stored), pattern if is_date else REGIONAL)
        number = int(stored) if stored.removeprefix("-").isdecimal() else float(stored)
        if not is_date:
            return Formatted.of(number, pattern or "General")
        with suppress(OverflowError, ValueError):
            is_duration = style in self._book._timedelta_formats
            return Formatted.of(from_excel(number, self._book.epoch, is_duration), pattern)
        return Formatted.of(number, "General")  # it lies beyond the calendar


def _text(string: Element) -> str:
    """The text of a string's runs, without the readings that Japanese Excel stores beside them."""
    runs = (run for run in string.iter(f"{NS}t") if run.getparent().tag != f"{NS}rPh")
    return unescape("".join(run.text or "" for run in runs))


def _unusable(text: str, index: int, row: int, fault: str, remedy: str) -> Unusable:
    cell = Unusable(text)
    cell.fault = f"{fault}, in cell {get_column_letter(index + 1)}{row}. {remedy}"
    return cell


def _fill_merged(rows: dict[int, dict[int, str]], ranges: list[CellRange]) -> None:
    """Give each row its merged cells' value, such as one context beside several questions."""
    filled = sorted(rows)
    spans = [
        (bisect_left(filled, one.min_row), bisect_right(filled, one.max_row)) for one in ranges
    ]
    limits.check_cells(sum(stop - start for start, stop in spans))
    for merged, (start, stop) in zip(ranges, spans, strict=True):
        value = rows.get(merged.min_row, {}).get(first := merged.min_col - 1)
        for row in map(rows.__getitem__, filled[start:stop]):
            covered = range(first, merged.max_col)
            for index in covered if len(covered) < len(row) else [i for i in row if i in covered]:
                row.pop(index, None)  # a value that the merged cell hides
            if value:
                row[first] = value
