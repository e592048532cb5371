"""Tell a file's format from its contents, and yield a row for each of its questions."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.reading import decode, is_blank, parse_json, read_bytes
from isdg.corpora import label_studio
from isdg.corpora.delimited import text_table
from isdg.corpora.fields import Columns, MissingColumn, Row
from isdg.corpora.tables import Table

_JSON_START = re.compile(r'[\s\ufeff]*(\{|\[\s*[\[\]{"])')
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
NESTING_KEYS = ("data", "paragraphs", "qas")
_SHAPES = "Give SQuAD JSON, or one object per question with `question` and `context`."


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """Split `book.xlsx#dev` into the workbook and its sheet `dev`."""
    named = re.fullmatch(r"(.+\.xls[xm])#(.+)", path.name, re.IGNORECASE)
    return (path.with_name(named[1]), named[2]) if named and not path.exists() else (path, None)


def read_rows(path: Path, sheet: str | None, columns: Columns) -> Iterator[Row]:
    contents = read_contents(path, sheet, columns)
    if isinstance(contents, Table):
        return contents.questions(columns)
    if isinstance(contents, bytes):
        return record_rows(parquet_records(contents, columns), columns)
    return (row for value, _ in json_values(contents) for row in _json_rows(value, columns))


def read_contents(path: Path, sheet: str | None, columns: Columns) -> Table | bytes | str:
    """Return a workbook, CSV or TSV file as a table, Parquet as bytes, and JSON as text."""
    data = read_bytes(path)
    if data.startswith(b"PAR1"):
        return data
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from isdg.corpora.workbooks import sheet_table

        return sheet_table(data, sheet, columns)
    text = decode(data)
    if is_blank(text[:10_000]) and is_blank(text):
        raise IsdgError("the file is empty. Check that it was written in full.")
    if _JSON_START.match(text) or path.name.removesuffix(".gz").endswith((".json", ".jsonl")):
        return text
    return text_table(text, columns)


def record_rows(records: Iterable[Any], columns: Columns) -> Iterator[Row]:
    """Make rows of records that are shaped as in JSON, and skip a record of nulls."""
    rows = (row for record in records for row in _json_rows(record, columns))
    return (row for row in rows if row.keys() - {"title"})


def holds_questions(path: Path, name: str | None = None) -> bool:
    """Whether a file has a column or key of questions, by this `name` if one is given."""
    columns = Columns({"question": name} if name else None, needed=("question",))
    try:
        for row in read_rows(path, None, columns):
            if columns.has("question") or getattr(row.get("fault"), "kind", "") == "bad-json":
                return True
    except (IsdgError, OSError) as error:  # a damaged file counts, so that reading reports it
        return not isinstance(error, MissingColumn)
    return False


def without_count(record: dict[str, Any]) -> dict[str, Any]:
    """Drop a key `questions` beside SQuAD's `data`, `paragraphs` or `qas`: it is a count."""
    if "questions" in record and any(isinstance(record.get(key), list) for key in NESTING_KEYS):
        return {key: value for key, value in record.items() if key != "questions"}
    return record


def json_values(text: str, number: type[str] = str) -> Iterator[tuple[Any, str]]:
    """Yield the one value or each line's, with its text. A faulty line gives a QuestionError."""
    try:
        yield parse_json(text, number=number), text
        return
    except QuestionError:
        if not _is_json_lines(text):
            raise
    for index, whole in enumerate(io.StringIO(text, newline=None)):
        try:
            if not is_blank(line := whole.rstrip("\n")):
                yield parse_json(line, index + 1, number), line
        except QuestionError as error:
            yield error, line


def _is_json_lines(text: str) -> bool:
    """Whether either of the first two lines is a whole value. The other may be broken."""
    lines = [line[0].strip("\ufeff \t") for line in islice(_LINE.finditer(text), 2)]
    return (
        len(lines) == 2
        and not lines[0].endswith(("[", "{"))
        and any(line.startswith(("{", "[")) and line.endswith(("}", "]")) for line in lines)
    )


def _json_rows(value: Any, columns: Columns, depth: int = 0) -> Iterator[Row]:
    """Walk down SQuAD's `data`, `paragraphs` and `qas`, from whichever level the file starts at."""
    if isinstance(value, QuestionError):
        yield {"fault": value}
    elif not isinstance(value, (list, dict)) or depth > 10:
        yield _fault("there is a plain or deeply nested value where an object should be.")
    elif isinstance(value, list):
        for item in value:
            yield from _json_rows(item, columns, depth + 1)
    elif "qas" in value:
        yield from _paragraph_rows(value, columns)
    elif "question" in (row := columns.row(without_count(value))):
        yield label_studio.with_spans(row, value.values())
    elif label_studio.is_task(value):
        for record in label_studio.flat_records(value):
            yield label_studio.with_spans(columns.row(record), record.values())
    elif "data" in value:
        yield from _json_rows(value["data"], columns, depth + 1)
    elif "paragraphs" in value:
        paragraphs = value["paragraphs"]
        listed = paragraphs if isinstance(paragraphs, list) else []
        contexts = [columns.row(item).get("context") for item in listed if isinstance(item, dict)]
        shared = {"title": row.get("title"), "article": contexts}
        yield from (shared | one for one in _json_rows(paragraphs, columns, depth + 1))
    elif value.keys() - {"header"}:  # MRQA's first line
        yield row


def _paragraph_rows(paragraph: dict[str, Any], columns: Columns) -> Iterator[Row]:
    shared = {field: value for field, value in columns.row(paragraph).items() if field != "id"}
    context = {"context": shared["context"]} if "context" in shared else {}
    questions = paragraph["qas"]
    for question in questions if isinstance(questions, list) else [None]:
        if not isinstance(question, dict):
            yield _fault("a paragraph's `qas` is not a list of objects.")
            continue
        row = shared | columns.row(question) | context
        detected = question.get("detected_answers")
        yield row | _mrqa_answers(detected, row.get("answer")) if detected else row


def _mrqa_answers(detected: Any, accepted: Any) -> Row:
    """MRQA's `detected_answers` have places, and its other `answers` count only in scoring."""
    try:
        placed = [
            {"text": one["text"], "answer_start": spans[0][0] if spans else None}
            for one in detected
            for spans in [one.get("char_spans")]
        ]
    except (AttributeError, LookupError, TypeError):
        return _fault("`detected_answers` is not a list of objects with `text` and `char_spans`.")
    aliases = accepted if isinstance(accepted, list) else [accepted]
    return {"answer": placed, "aliases": aliases}


def _fault(message: str) -> Row:
    return {"fault": QuestionError("bad-row", f"{message} {_SHAPES}")}


def parquet_records(data: bytes, columns: Columns | None = None) -> Iterator[dict[str, Any]]:
    """Yield Parquet's records. Given `columns`, only the columns that hold fields are read."""
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        yield from _records_in_batches(file, columns)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise IsdgError("the Parquet data is damaged or cut short. Write it again.") from None


def _records_in_batches(file: Any, columns: Columns | None) -> Iterator[dict[str, Any]]:
    names, used = tuple(file.schema_arrow.names), None
    if columns:
        used = list(dict.fromkeys(names[index] for _, index in columns.layout(names)))
        columns.check_found()
    stored = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    limits.check_size(stored)
    # A value stored once may fill every row, so a batch is sized for that and then measured.
    rows = min(1024, limits.MAX_FILE_BYTES // max(stored, 1))
    size = 0
    for batch in file.iter_batches(batch_size=rows, columns=used, use_threads=False):
        size += batch.nbytes
        limits.check_size(size)
        try:
            records = batch.to_pylist()
        except (ValueError, OverflowError):  # Python has no nanoseconds, and no year 10000
            records = _times_as_text(batch).to_pylist()
        yield from records


def _times_as_text(batch: Any) -> Any:
    import pyarrow
    from pyarrow import types

    def text_type(kind: Any) -> Any:
        if types.is_struct(kind):
            return pyarrow.struct(field.with_type(text_type(field.type)) for field in kind)
        if types.is_map(kind):
            return pyarrow.map_(text_type(kind.key_type), text_type(kind.item_type))
        if types.is_dictionary(kind):
            return text_type(kind.value_type)
        if hasattr(kind, "value_field"):  # any kind of list
            return pyarrow.large_list(text_type(kind.value_type))
        return pyarrow.string() if types.is_temporal(kind) else kind

    columns = [column.cast(text_type(column.type)) for column in batch.columns]
    return pyarrow.table(columns, names=batch.schema.names)
