"""How texts, flags, answers and offsets may be written in a field."""

import ast
import datetime
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from isdg.core import limits
from isdg.core.display import quoted
from isdg.core.errors import QuestionError
from isdg.core.reading import parse_json
from isdg.core.schema import Gold
from isdg.corpora.cell_formats import Formatted, Unusable
from isdg.corpora.fields import Row
from isdg.corpora.offsets import UNREADABLE, look_up

_NO_OFFSET = {"", "-", "-1", "-1.0", "na", "n/a", "#n/a", "nan", "null", "none"}
_OFFSET = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{3}){1,2}|\d{1,12})(?:[.,]0+)?")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?0*\d")
_RANGE = re.compile(r"\((\d{1,12}), ?\d+\)")
_FLAGS = dict.fromkeys(["true", "yes", "1", "1.0"], True)
_FLAGS |= dict.fromkeys(["false", "no", "0", "0.0"], False)

_NESTED = re.compile(r"""\s*(?:\[\s*)?\{\s*["']|\s*\[\s*(?:["'\]]|np\.)""")
# A value as Python prints it, with any space that stands for a comma; or else what NumPy adds.
_PRINTED = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++\.?\d*+|\})(\s+(?=['"{\d-]))?"""
    r"""|\barray\b|\bnp\.\w+|,\s*dtype=(?:\w+|'[^']*')|,\s*shape=\(\d+,\)"""
)


def as_text(field: str, value: Any) -> str:
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, Unusable):
        raise QuestionError("bad-field", f"`{field}` {value.fault}")
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, (str, int, Decimal, datetime.date)) and not isinstance(value, bool):
        return str(value)
    raise QuestionError(
        "bad-field", f"`{field}` holds a {type(value).__name__} value. Write it as text."
    )


def is_impossible(row: Row) -> bool | None:
    """Read the flag `is_impossible`, or return None if the row does not say."""
    value = row.get("is_impossible")
    if value is None or isinstance(value, bool):
        return value
    text = as_text("is_impossible", value).strip()
    if text and text.lower() not in _FLAGS:
        raise QuestionError("bad-field", f"`is_impossible` is {quoted(text)}. Write true or false.")
    return _FLAGS.get(text.lower())


def stated_answers(row: Row, context: str) -> list[Gold] | None:
    """Return the answers as written, blank ones too, or None if the row has no answer field."""
    value, starts = row.get("answer"), row.get("answer_start")
    if value is None:
        return None
    if isinstance(value, Formatted):
        value = _as_typed(value, _offset(starts), context)
    # Tables exported from nested data hold lists and mappings, printed into one cell.
    elif isinstance(value, str) and _NESTED.match(value) and value.strip() not in context:
        value = _from_cell(value)
    if isinstance(starts, str) and starts.startswith("["):
        starts = _from_cell(starts)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) for item in items):
        return [gold for item in items for gold in _from_mapping(item, context)]
    return _paired(items, starts)


def _as_typed(cell: Formatted, start: int | None, context: str) -> str:
    """Choose the spelling of a spreadsheet's number or date that the context has."""
    places = {text: dict(look_up(text, context)) for text in cell.spellings()}
    return max(places, key=lambda text: (start in places[text], bool(places[text])))


def _from_cell(text: str) -> Any:
    """Read a cell that holds JSON, or a value as Python or NumPy prints it. Nothing is run."""
    with suppress(QuestionError):
        return parse_json(text)
    literal = _PRINTED.sub(
        lambda match: (match[1] or "") + ("," if match[2] else ""),
        text[: limits.MAX_CONTEXT_CHARACTERS].strip(),
    )
    try:
        return ast.literal_eval(literal)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise QuestionError(
            "bad-field",
            f"the answers {quoted(text)} cannot be read. Export JSON Lines or Parquet instead.",
        ) from None


def _from_mapping(answer: Any, context: str) -> list[Gold]:
    if isinstance(answer, dict):
        text, start = answer.get("text"), answer.get("answer_start", answer.get("start"))
        if "end" in answer and isinstance(text, str | None):
            # Label Studio may leave a span's text out, and writes its line ends as `\n`.
            first, last = _offset(start), _offset(answer["end"])
            if first is not None and last is not None and 0 <= first < last <= len(context):
                marked = context[first:last]
                if text in (None, re.sub(r"[\r\n]", r"\\n", marked)):
                    return [Gold(marked, first)]
        if "text" in answer:
            return _paired(text, start)
    raise QuestionError(
        "bad-field", 'an answer has no `text`. Write {"text": ..., "answer_start": ...}.'
    )


def _paired(texts: Any, starts: Any) -> list[Gold]:
    if not isinstance(texts, list) and not isinstance(starts, list):
        return [Gold(as_text("answer", texts), _offset(starts))]
    texts = texts if isinstance(texts, list) else [texts]
    if starts is None or starts in ([], ""):
        starts = [None] * len(texts)
    starts = starts if isinstance(starts, list) else [starts]
    if len(texts) != len(starts):
        starts = [UNREADABLE] * len(texts)
    return [Gold(as_text("answer", t), _offset(s)) for t, s in zip(texts, starts, strict=True)]


def _offset(value: Any) -> int | None:
    """Read an offset. A missing one is None, and a faulty one is UNREADABLE and no error."""
    text = "" if value is None else str(value).strip()
    if text.isdecimal() and len(text) <= 12:
        return int(text)
    if text.lower() in _NO_OFFSET:
        return None
    if number := _OFFSET.fullmatch(text) or _RANGE.fullmatch(text):
        return int(re.sub(r"\D", "", number[1]))
    if _EXPONENT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return UNREADABLE
