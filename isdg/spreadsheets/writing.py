"""A table as CSV, TSV, .xlsx or JSON Lines. No cell becomes a formula."""

import csv
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.corpora.tables import Table
from isdg.spreadsheets.answering import ADDED, Answered, added_cells, added_names, answered_grid
from isdg.spreadsheets.table import Json, as_text, json_object

SUFFIXES = (".xlsx", ".csv", ".tsv", ".jsonl")
Writer = Callable[[Table, Sequence[Answered], Path], None]

_FORMULA = re.compile(r"[\t\r\0]|\s*[=+\-@＝＋－＠]")
# A signed number, or dashes alone: there is nothing in these to calculate or call.
_HARMLESS = re.compile(r" *(?:[+-][.,]?\d[\d.,]*(?:[eE][+-]?\d+)?(?: ?%)?|-+|\+) *")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSAFE_IN_JSON_LINES = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def writer(path: Path, table: Table) -> Writer:
    """The writer of the format that `path` ends in, if that can hold `table` and its answers."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise IsdgError(
            f"{printable(path)}: its ending names no format. Use {', '.join(SUFFIXES)}."
        )
    if suffix == ".xlsx":
        from isdg.spreadsheets.workbook import check_fits, write_workbook

        check_fits(table)
        return write_workbook
    return _write_jsonl if suffix == ".jsonl" else partial(_write_text, suffix == ".tsv")


def _write_text(is_tsv: bool, table: Table, answers: Sequence[Answered], path: Path) -> None:
    delimiter = "\t" if is_tsv else ";" if table.delimiter == ";" else ","
    # All of CSV's cells are quoted, for a spreadsheet may split at commas and semicolons alike.
    quoting: Any = csv.QUOTE_MINIMAL if is_tsv else csv.QUOTE_ALL

    def text(cell: str) -> str:
        if delimiter == ";" and isinstance(cell, Json):  # such regions write 0.5 as 0,5
            return as_text(cell).replace(".", ",")
        cell = _SURROGATE.sub("\ufffd", as_text(cell))
        return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell

    # Without a byte-order mark, Excel takes the file for the computer's legacy code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.writer(file, delimiter=delimiter, quoting=quoting)
        for cells in answered_grid(table, answers):
            width = max(len(table.names) + len(ADDED), 1 + max(cells, default=0))
            rows.writerow(text(cells.get(index, "")) for index in range(width))


def _write_jsonl(table: Table, answers: Sequence[Answered], path: Path) -> None:
    """A table's row gets a key for each heading, and a JSON record keeps just its own keys."""
    keys = _keys([*table.names, *added_names(table)], table.has_header)
    empty = {index: "" for index, name in enumerate(table.names) if name and table.has_header}
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row, answer in zip(table.rows, answers, strict=True):
            own = sorted({**empty, **row.cells}.items()) if empty else row.cells.items()
            cells = [*own, *enumerate(added_cells(answer), len(table.names))]
            line = json_object({keys[index]: cell for index, cell in cells})
            print(_UNSAFE_IN_JSON_LINES.sub(lambda m: f"\\u{ord(m[0]):04x}", line), file=file)


def _keys(names: Sequence[str], has_header: bool) -> list[str]:
    """A column without a heading is `column_N`, and a heading's second use `NAME_2`."""
    taken, keys = set(names), {}
    for index, name in enumerate(names):
        key = name or (f"column_{index + 1}" if has_header else "")
        if key in keys or (key != name and key in taken):
            key = next(one for n in count(2) if (one := f"{key}_{n}") not in taken)
        taken.add(key)
        keys[key] = index
    return list(keys)
