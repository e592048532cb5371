"""From rows to records, for the formats that give a question one context and are read whole."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import language_code
from isdg.core.reading import errors_in_file
from isdg.core.schema import Example, Gold
from isdg.corpora.articles import Article, articles_of
from isdg.corpora.benchmark_files import identify, tydi_languages
from isdg.corpora.fields import Columns, Row, as_name
from isdg.corpora.formats import read_rows, split_sheet
from isdg.corpora.in_memory import memory_rows
from isdg.corpora.notes import BLANK_ANSWER, Finding
from isdg.corpora.offsets import place
from isdg.corpora.validation import Record, Source
from isdg.corpora.values import as_text, is_impossible, stated_answers


def source(
    path: Path, lang: str | None, columns: Columns, *, articles: bool, data: Any = None
) -> Source:
    """The questions of a file, or those of `data` in memory, which `path` then only names."""
    path, sheet = split_sheet(path)
    with errors_in_file(path):
        found = read_rows(path, sheet, columns) if data is None else memory_rows(data, columns)
        rows = list(islice(found, limits.MAX_QUESTIONS + 1))
        if not rows:
            raise IsdgError("it holds no questions. Check that it is the right file.")
        if len(rows) > limits.MAX_QUESTIONS:
            raise IsdgError(
                f"it holds more than the limit of {limits.MAX_QUESTIONS:,} questions. "
                "Split it into smaller files."
            )
        if readable := [row for row in rows if "fault" not in row]:
            columns.check_found()
    false = columns.false_languages(row.get("lang") for row in readable)
    for row in readable if false else ():
        if str(row.get("lang")) in false:
            del row["lang"]
    multilingual = _complete_languages(readable)
    _tell_documents_apart(readable)
    scorer, named = identify(path, readable or rows, lang)
    records = partial(_records, rows, articles)
    return Source((path,), records, scorer, named, multilingual, in_memory=data is not None)


def _complete_languages(rows: list[Row]) -> bool:
    """Fill in what other rows imply, and return whether the rows are in several languages."""
    by_id = tydi_languages([row["id"] for row in rows if isinstance(row.get("id"), str)])
    asked_in_other = any(row.get("question_lang") for row in rows)
    codes = set()
    for row in rows:
        if by_id and not row.get("lang"):
            row["lang"] = by_id.get(str(row.get("id")))
        if row.get("lang"):
            with suppress(QuestionError):
                row["lang"] = language_code(as_text("lang", row["lang"]))
                codes.add(row["lang"] and row["lang"].partition("-")[0])
            if asked_in_other:
                row["question_lang"] = row.get("question_lang") or row["lang"]
    return len(codes - {None}) > 1


def _tell_documents_apart(rows: list[Row]) -> None:
    """Haystack gives a question one id, however many documents it is asked of."""
    named = [row for row in rows if row.get("document_id") and isinstance(row.get("id"), str)]
    documents: dict[tuple[str, str], set[str]] = {}
    for row in named:
        documents.setdefault((row["id"], str(row.get("lang"))), set()).add(str(row["document_id"]))
    for row in named:
        if len(documents[row["id"], str(row.get("lang"))]) > 1:
            row["id"] = f"{row['id']}-{row['document_id']}"


def _records(rows: list[Row], articles: bool) -> Iterator[Record]:
    # An empty list means "no answer" only in a file that has answers; a test set has none at all.
    has_labels = any(map(_is_labelled, rows))
    wholes = articles_of(rows) if articles else [None] * len(rows)
    for index, group in _grouped(rows).items():
        row = group[0]
        yield Record(
            f"row-{index + 1}",
            row.get("fault") or partial(_example, group, has_labels, wholes[index]),
            id=row.get("id"),
            lang=row.get("lang"),
            question_lang=row.get("question_lang"),
        )


def _grouped(rows: list[Row]) -> dict[int, list[Row]]:
    """Tables give a question with several answers as several rows. Keyed by the first's index."""
    groups: dict[int, list[Row]] = {}
    firsts: dict[str, int] = {}
    for index, row in enumerate(rows):
        first = index
        if (id_ := str(row.get("id", "")).strip()) and "fault" not in row:
            first = firsts.setdefault(f"{id_} {row.get('lang')} {row.get('question_lang')}", index)
        if first != index and all(
            row.get(f) == rows[first].get(f) for f in ("question", "context")
        ):
            groups[first].append(row)
        else:
            groups[index] = [row]
    return groups


def _is_labelled(row: Row) -> bool:
    with suppress(QuestionError):
        answers = stated_answers(row, as_text("context", row.get("context"))) or ()
        return any(gold.text.strip() for gold in answers) or bool(is_impossible(row))
    return False


def _example(
    rows: list[Row],
    has_labels: bool,
    article: Article | None,
    findings: list[Finding],
    **identity: Any,
) -> Example:
    question = as_text("question", rows[0].get("question"))
    context = as_text("context", rows[0].get("context"))
    limits.check_text(question, context)
    answers: list[Gold] = []
    impossible = is_empty = False
    for row in rows:
        flag, stated = is_impossible(row), stated_answers(row, context)
        impossible |= bool(flag)
        is_empty |= stated == [] and flag is None
        answers += _placed(stated or [], context, findings)
        if "aliases" in row:
            answers += _aliases(row["aliases"], answers)
    if len(rows) > 1:
        answers = list(dict.fromkeys(answers))
        message = "it is given again with the same id and text; kept once, with all its answers."
        findings += repeat(("repeated-question", message), len(rows) - 1)
    example = Example(
        question=question,
        contexts=(context,),
        answers=tuple(answers),
        unanswerable=impossible or (is_empty and has_labels and not answers),
        sources=(title,) if (title := as_name(rows[0].get("title"))) else (),
        **identity,
    )
    return article.around(example) if article else example


def _placed(stated: list[Gold], context: str, findings: list[Finding]) -> list[Gold]:
    answers = []
    for answer in stated:
        if answer.text.strip():
            gold, found = place(answer, context)
            answers.append(gold)
            findings += found
    if 0 < len(answers) < len(stated):
        findings.append(BLANK_ANSWER)
    return answers


def _aliases(values: list[Any], placed: list[Gold]) -> list[Gold]:
    texts = dict.fromkeys(as_text("answers", value).strip() for value in values)
    limits.check_unicode("answer", "".join(texts))
    known = {"", *(gold.text for gold in placed)}
    return [Gold(text) for text in texts if text not in known]
