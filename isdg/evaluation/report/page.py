"""A run's results as one HTML page that loads nothing and runs nothing."""

import base64
from itertools import pairwise
from typing import Any

import jinja2

from isdg.core.display import printable
from isdg.core.words.scripts import is_right_to_left
from isdg.evaluation.averages import averages
from isdg.evaluation.report.breakdown import breakdowns
from isdg.evaluation.runs import Record, Run
from isdg.evaluation.scoring import by_kind
from isdg.evaluation.tables import language_matrices, languages, sets_with_a_row

MARK = b"<title>isdg: "
"""Every report holds this, so that a later one may replace it."""

_ERRORS_PER_SET = 8
_MARGIN = 160
"""Characters of context shown on each side of a span."""


def render_report(run: Run) -> str:
    results = run.read_results()
    sets = [_section(run, name, row) for name, row in results["sets"].items()]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("isdg.evaluation.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(excerpt=excerpt, direction=direction, averages=averages)
    templates.filters.update(printable=printable, languages=languages)
    matrices = language_matrices(results["sets"])
    return templates.get_template("report.html").render(
        run=run.folder.resolve().name,
        results=results,
        sets=sets,
        matrices=matrices,
        listed=sets_with_a_row(results["sets"], matrices),
    )


def excerpt(record: Record) -> list[tuple[str, str]]:
    """The context around the gold and the predicted span, as (text, CSS classes) pieces."""
    spans = {"predicted": (record.start, record.end)} if record.text else {}
    for text, start in record.gold[:1]:
        if start is not None:
            spans["gold"] = (start, start + len(text))
    marks = {edge for span in spans.values() for edge in span}
    pieces = []
    for start, end in pairwise(sorted({0, len(record.context), *marks})):
        classes = " ".join(sorted(name for name, (a, b) in spans.items() if a <= start < b))
        text = record.context[start:end]
        if not classes and len(text) > 2 * _MARGIN:
            head = text[:_MARGIN] if start or not marks else ""
            text = f"{head} … {text[-_MARGIN:] if end in marks else ''}"
        pieces.append((text, classes))
    return pieces


def direction(text: str) -> str:
    """Most letters decide the direction. `dir="auto"` would follow a leading Latin name."""
    return "rtl" if is_right_to_left(text) else "ltr"


def _section(run: Run, name: str, row: dict[str, Any]) -> dict[str, Any]:
    records = list(run.read_answers(name))
    errors = sorted(
        (one for one in records if (one.f1 or 0) < 1), key=lambda one: (one.f1, -one.score)
    )
    plot = run.attention_plot(name)
    return {
        **row,
        "name": name,
        "kinds": by_kind(row),
        "breakdowns": breakdowns(records, row["question_lang"]),
        "errors": errors[:_ERRORS_PER_SET],
        "plot": base64.b64encode(plot.read_bytes()).decode() if plot.is_file() else None,
    }
