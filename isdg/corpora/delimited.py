"""CSV and TSV as spreadsheets and people write them. Every cell stays text."""

import importlib.util
import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from isdg.core import limits
from isdg.core.errors import IsdgError, QuestionError
from isdg.corpora.fields import Columns
from isdg.corpora.tables import BLANK, HEADER_WITHIN_LINES, Table, TableRow

_DELIMITERS = ",;\t|"
_ASKING = ("?", "？", "؟")


def _private_csv() -> Any:
    """A second instance of csv's C module, since the host program shares `csv`'s field limit."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_FILE_BYTES)
    return module


_csv = _private_csv()


class Record(NamedTuple):
    """The record in `lines[start:end]`. It has no cells if its quotes are faulty."""

    start: int
    end: int
    cells: list[str] | None


def text_table(text: str, columns: Columns) -> Table:
    if max(text.count("\n"), text.count("\r")) > limits.MAX_TABLE_LINES:
        raise IsdgError(
            f"it has more than the limit of {limits.MAX_TABLE_LINES:,} lines. "
            "Split it into smaller files."
        )
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headings = _find_header(lines, columns)
    padded = f"{delimiter} " in lines[start]
    header = next(_records(lines, start, delimiter, padded))  # a heading may hold a line break
    if not columns.is_header(tuple(header.cells or ())):
        header = Record(start, start + 1, headings)
    names = tuple(header.cells or ())
    body = list(_records(lines, header.end, delimiter, padded))
    body = _mend_unquoted(body, lines, delimiter, names, columns)
    titles = list(_records(lines[:start], 0, delimiter, padded))
    # `sep=;` is an instruction to Excel, not a row.
    line = int(start > 0 and lines[0].strip('"').startswith("sep="))
    rows: list[TableRow] = []
    for record in [*titles[line:], header, *body]:
        rows += [BLANK] * (record.start - line)
        if record is header:
            above = len(rows)
        cells = record.cells or lines[record.start].rstrip("\r\n").split(delimiter)
        filled = {index: cell for index, cell in enumerate(cells) if cell}
        rows.append(TableRow(filled, _fault(record, len(names), delimiter)))
        line = record.end
    overruns = (
        _fault(record, len(names), delimiter)
        for record, following in pairwise(body)
        if record.cells is None and len(following.cells or names) != len(names)
    )
    return Table.below(above, rows, delimiter=delimiter, overrun=next(overruns, None))


def _fault(record: Record, width: int, delimiter: str) -> QuestionError | None:
    start, _, cells = record
    if cells is None:
        return QuestionError(
            "bad-row",
            f"the row on line {start + 1} has a double quote that is not closed at the end of "
            'its cell. Quote the whole cell, and write each quote inside it as "".',
        )
    if "".join(cells[width:]).strip():
        return QuestionError(
            "bad-row",
            f"line {start + 1} has {len(cells)} cells, and the header has {width}. "
            f"Put double quotes around any text that holds {delimiter!r}.",
        )
    return None


def _find_header(lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The index of the header's line, its delimiter and its cells."""

    def readings(index: int, line: str) -> Iterator[tuple[int, str, list[str]]]:
        split = {
            one: next(_csv.reader([line[:10_000]], delimiter=one, skipinitialspace=True))
            for one in _DELIMITERS
        }
        # Punctuation in a name is ignored, so `#;question` is a header with any delimiter.
        for delimiter, cells in sorted(split.items(), key=lambda pair: -len(pair[1])):
            yield index, delimiter if len(cells) > 1 else "\t", cells  # else commas are text

    tried = (one for pair in enumerate(lines[:HEADER_WITHIN_LINES]) for one in readings(*pair))
    if found := columns.find_header((one, tuple(one[2])) for one in tried):
        return found
    raise columns.no_header()


def _records(lines: list[str], start: int, delimiter: str, padded: bool) -> Iterator[Record]:
    """The records from line `start` on. After faulty quotes, reading resumes on the next line."""
    while start < len(lines):
        first, rest = start, map(lines.__getitem__, range(start, len(lines)))
        reader = _csv.reader(rest, delimiter=delimiter, skipinitialspace=padded, strict=True)
        try:
            for cells in reader:
                if any(cells):
                    yield Record(start, first + reader.line_num, cells)
                start = first + reader.line_num
        except _csv.Error:
            yield Record(start, start + 1, None)
            start += 1


def _mend_unquoted(
    records: list[Record],
    lines: list[str],
    delimiter: str,
    header: tuple[str, ...],
    columns: Columns,
) -> list[Record]:
    """Split records again whose quotes are just text, as in TSV that has no quoting at all.

    Such quotes do not pair up, or a pair of them would swallow cells or whole rows.
    In CSV, whose delimiter is common in prose, only rows that each ask a question are taken apart.
    """
    is_tsv = delimiter == "\t"

    def split(index: int) -> list[str]:
        return lines[index].rstrip("\r\n").split(delimiter)

    def is_row(index: int) -> bool:
        row = columns.cells(header, dict(enumerate(cells := split(index))))
        signs = len(cells) == len(header), row.get("question", "").rstrip().endswith(_ASKING)
        is_whole = row.keys() >= set(columns.needed)
        return lines[index].isspace() or (is_whole and (any if is_tsv else all)(signs))

    def is_unquoted(start: int, end: int, cells: list[str] | None) -> bool:
        if cells is None:
            return is_tsv
        swallows = end - start > 1 or (is_tsv and len(cells) < len(header))
        return swallows and delimiter in "".join(cells) and all(map(is_row, range(start, end)))

    suspects = {record.start for record in records if is_unquoted(*record)}
    if not suspects:
        return records
    # A sound cell of several lines shows that the file does quote.
    quotes = not is_tsv or any(j - i > 1 and i not in suspects for i, j, _ in records)
    mended = []
    for start, end, cells in records:
        if quotes and (cells is None or start not in suspects):
            mended.append(Record(start, end, cells))
        else:
            mended += [Record(index, index + 1, split(index)) for index in range(start, end)]
    return mended
