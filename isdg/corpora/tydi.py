"""TyDi QA's primary format: whole articles, byte offsets and several annotations a question."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.errors import QuestionError
from isdg.core.reading import errors_in_file, filled_lines, opening, parse_json, read_text
from isdg.core.schema import Gold
from isdg.corpora.benchmark_files import TYDI_NAMES
from isdg.corpora.fields import Row, as_name
from isdg.corpora.offsets import Finding
from isdg.corpora.validation import NO_DOCUMENTS, Content, Record, Source, as_row, json_row
from isdg.corpora.values import as_text

YES_NO = "yes-no"

_OPENING = re.compile(r'(\{.*|\[\s*\{(?s:.*))(?<!\\)"document_plaintext"\s*:')
_CONTEXT_KEY = re.compile(r'(?<!\\)"context"\s*:')


def is_tydi(path: Path) -> bool:
    text = opening(path)
    return bool(_OPENING.match(text)) and not _CONTEXT_KEY.search(text)


def source(path: Path) -> Source:
    return Source((path,), partial(_records, path), streamed=True)


def _records(path: Path) -> Iterator[Record]:
    for number, (line, row) in enumerate(_rows(path), 1):
        lang = TYDI_NAMES.get(str(row.get("language"))) or row.get("language")
        row |= {"id": row.get("example_id"), "lang": lang, "question_lang": lang}
        yield Record(f"row-{number}", row, partial(_content, row), line)


def _rows(path: Path) -> Iterator[tuple[int | None, Row]]:
    """Return each question's line and row. A file that is one array is read whole."""
    keys = {"question_text", "document_plaintext"}
    fault = "there is no object with `question_text` and `document_plaintext`. Mend or remove it."
    if opening(path).startswith("["):
        with errors_in_file(path):
            return ((None, as_row(one, keys, fault)) for one in parse_json(read_text(path)))
    return ((line, json_row(text, line, keys, fault)) for line, text in filled_lines(path))


def _content(row: Row, repairs: list[Finding]) -> Content:
    question = as_text("question_text", row["question_text"])
    context = as_text("document_plaintext", row["document_plaintext"])
    limits.check_question(question)
    limits.check_unicode("context", context)
    if not context.strip():
        repairs.append(NO_DOCUMENTS)
    spans, verdicts = _annotations(row.get("annotations") or [])
    data = context.encode()
    golds = [_gold(data, *span, repairs) for span in dict.fromkeys(spans) if span != (-1, -1)]
    answers = tuple(dict.fromkeys(gold for gold in golds if gold.text))
    if any(not gold.text for gold in golds):
        repairs.append(("blank-answer", "an answer of white space alone was dropped."))
    if not answers and (said := sorted(verdicts & {"YES", "NO"})):
        message = f"its answer is {' or '.join(said)}, which is no span; read as unanswerable."
        repairs.append((YES_NO, message))
    sources = (title,) if (title := as_name(row.get("document_title"))) else ()
    return Content(question, (context,), answers, bool(spans) and not answers, sources)


def _annotations(annotations: Any) -> tuple[list[tuple[int, int]], set[str]]:
    """Return each annotation's range of bytes, and the annotations' yes-or-no verdicts."""
    try:
        minimal = [annotation["minimal_answer"] for annotation in annotations]
        spans = [(int(m["plaintext_start_byte"]), int(m["plaintext_end_byte"])) for m in minimal]
        return spans, {str(annotation.get("yes_no_answer")).upper() for annotation in annotations}
    except (KeyError, TypeError, ValueError):
        raise QuestionError(
            "bad-field",
            "an annotation has no `minimal_answer` with whole numbers as `plaintext_start_byte` "
            "and `plaintext_end_byte`. Write -1 for both where there is no answer.",
        ) from None


def _gold(data: bytes, start: int, end: int, repairs: list[Finding]) -> Gold:
    if not 0 <= start <= end <= len(data):
        raise QuestionError(
            "bad-offset",
            f"the answer's bytes {start} to {end} are not a part of the document's {len(data)}. "
            "Correct them, counting UTF-8 bytes from 0.",
        )
    first, last = _boundary(data, start, -1), _boundary(data, end, 1)
    if (first, last) != (start, end):
        message = f"the answer's bytes {start} to {end} cut a character; took {first} to {last}."
        repairs.append(("cut-character", message))
    text = data[first:last].decode()
    return Gold(text.strip(), len(data[:first].decode()) + len(text) - len(text.lstrip()))


def _boundary(data: bytes, offset: int, step: int) -> int:
    """Move an offset by steps until it does not point inside a UTF-8 character."""
    while offset < len(data) and data[offset] & 0xC0 == 0x80:
        offset += step
    return offset
