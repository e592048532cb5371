"""Read Label Studio's exports, by turning its JSON into the flat records of its CSV."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from isdg.corpora.fields import Row

_SPANS = re.compile(r'\[\s*\{(?=.*"start"\s*:)(?=.*"labels"\s*:)', re.DOTALL)


def is_task(value: dict[str, Any]) -> bool:
    """A task has one object under `data`, where SQuAD has a list."""
    data = value.get("data")
    return isinstance(data, dict) and not data.keys() & {"data", "paragraphs", "qas"}


def flat_records(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a record per annotation, with results under their tags' names, and no predictions."""
    data = {"id": task.get("id")} | task["data"]
    annotations = [
        annotation
        for annotation in _objects(task.get("annotations") or task.get("completions"))
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    for annotation in annotations or [{}]:
        results: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            for value in _objects([result.get("value")]):
                typed = None if "start" in value else value.get("text", value.get("choices"))
                items = typed if isinstance(typed, list) else [value]
                results.setdefault(str(result.get("from_name")), []).extend(items)
        yield data | {
            name: items[0] if len(items) == 1 and isinstance(items[0], str) else items
            for name, items in results.items()
        }


def with_spans(row: Row, values: Iterable[Any]) -> Row:
    """A project may give its spans any name, so a row without an answer takes the first spans."""
    if row.get("answer") in (None, ""):
        for value in filter(_holds_spans, values):
            return row | {"answer": value}
    return row


def _holds_spans(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_SPANS.match(value))
    return any({"start", "labels"} <= span.keys() for span in _objects(value))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
