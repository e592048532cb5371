"""Any file of questions as a table, with all its rows and columns, questions or not."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.reading import errors_in_file
from isdg.corpora import formats
from isdg.corpora.fields import Columns
from isdg.corpora.tables import Table, TableRow


class Json(str):
    """A number, truth value, null, list or object, as JSON spells it. No digit is ever lost."""


NULL = Json("null")


def read_table(path: Path, columns: Columns) -> Table:
    """Read CSV, TSV, .xlsx, JSON, JSON Lines or Parquet, and check for the needed columns."""
    path, sheet = formats.split_sheet(path)
    with errors_in_file(path):
        table = formats.read_contents(path, sheet, columns)
        if isinstance(table, bytes):
            table = _from_records((record, None) for record in formats.parquet_records(table))
        elif isinstance(table, str):
            table = _from_records(_json_records(table, columns))
        columns.layout(table.names)
        columns.check_found()
        limits.check_cells((len(table.titles) + len(table.rows)) * len(table.names))
    return table


def as_text(cell: str) -> str:
    return "" if cell is NULL else cell


def _json_records(text: str, columns: Columns) -> Iterator[tuple[Any, QuestionError | None]]:
    """Each record and its fault. A value that is no object goes into the column `unread`."""
    no_object = QuestionError("bad-row", 'it is not an object. Write {"question": "..."}.')
    for value, line in formats.json_values(text, Json):
        if isinstance(value, QuestionError):
            yield {"unread": line}, value
            continue
        for record in _flat(value, {}, columns):
            yield (record, None) if isinstance(record, dict) else ({"unread": record}, no_object)


def _flat(value: Any, shared: dict[str, Any], columns: Columns) -> Iterator[Any]:
    """A record for each question. In SQuAD's nesting, it takes the keys of the levels above."""
    if isinstance(value, list):
        for item in value:
            yield from _flat(item, shared, columns)
    elif not isinstance(value, dict):
        yield value
    elif "question" not in dict(columns.layout(tuple(value := formats.without_count(value)))) and (
        key := next((k for k in formats.NESTING_KEYS if isinstance(value.get(k), list | dict)), "")
    ):
        others = {name: one for name, one in value.items() if name != key}
        yield from _flat(value[key], shared | others, columns)
    else:
        yield shared | value


def _from_records(records: Iterable[tuple[dict[str, Any], QuestionError | None]]) -> Table:
    places: dict[str, int] = {}
    rows = []
    try:
        for record, fault in records:
            cells = {places.setdefault(key, len(places)): _cell(x) for key, x in record.items()}
            rows.append(TableRow(cells, fault))
    except RecursionError:
        raise IsdgError("its JSON is nested too deeply. Remove the nested fields.") from None
    return Table(names=tuple(places), rows=rows, has_header=False)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return NULL
    if isinstance(value, str):
        return value
    if isinstance(value, bool | int | float):
        return Json(json.dumps(value))
    if isinstance(value, Decimal):
        return Json(f"{value:f}")
    if isinstance(value, dict):
        return json_object({key: _cell(one) for key, one in value.items()})
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Sequence):
        return Json(f"[{', '.join(_spelled(_cell(one)) for one in value)}]")
    return str(value)  # a date or a time


def json_object(cells: Mapping[str, str]) -> Json:
    pairs = (f"{_spelled(key)}: {_spelled(cell)}" for key, cell in cells.items())
    return Json(f"{{{', '.join(pairs)}}}")


def _spelled(cell: str) -> str:
    return cell if isinstance(cell, Json) else json.dumps(cell, ensure_ascii=False)
