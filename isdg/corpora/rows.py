"""Make records of the formats that give a question one context and are read whole."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

from isdg.core import limits
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import language_code
from isdg.core.reading import errors_in_file
from isdg.core.schema import Gold
from isdg.corpora.benchmark_files import identify, tydi_languages
from isdg.corpora.fields import Columns, Row, as_name
from isdg.corpora.formats import read_rows, split_sheet
from isdg.corpora.in_memory import memory_rows
from isdg.corpora.offsets import Finding, place
from isdg.corpora.validation import BLANK_ANSWER, Content, Record, Source
from isdg.corpora.values import as_text, is_impossible, stated_answers


class _Article(NamedTuple):
    text: str
    starts: dict[str, int]  # of each paragraph


def source(path: Path, lang: str | None, columns: Columns, articles: bool, data: Any) -> Source:
    """Read the rows of a file, or those of `data` in memory, which `path` then only names."""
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
    """Add the document to the id where Haystack asks one question of several documents."""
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
    wholes = _articles(rows) if articles else [None] * len(rows)
    for index, group in _grouped(rows).items():
        read = partial(_content, group, has_labels, wholes[index])
        yield Record(f"row-{index + 1}", group[0], read)


def _grouped(rows: list[Row]) -> dict[int, list[Row]]:
    """Group the rows that give one question several answers, under the first row's index."""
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


def _content(
    rows: list[Row], has_labels: bool, article: _Article | None, findings: list[Finding]
) -> Content:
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
        findings += [("repeated-question", message)] * (len(rows) - 1)
    if article:
        try:
            limits.check_text(question, article.text)
        except QuestionError as error:
            raise QuestionError(error.kind, f"with its whole article, {error}") from None
        context, shift = article.text, article.starts[context]
        answers = [a if a.start is None else Gold(a.text, a.start + shift) for a in answers]
    unanswerable = impossible or (is_empty and has_labels and not answers)
    sources = (title,) if (title := as_name(rows[0].get("title"))) else ()
    return Content(question, (context,), tuple(answers), unanswerable, sources)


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


def _articles(rows: list[Row]) -> list[_Article]:
    """Find each row's article: its entry of SQuAD's `data`, or else all rows with its title."""
    keys = list(map(_article_key, rows))
    paragraphs: dict[Hashable, list[object]] = {}
    for key, row in zip(keys, rows, strict=True):
        if key not in paragraphs:
            paragraphs[key] = list(row.get("article", ()))
        paragraphs[key].append(row.get("context"))
    articles = {key: _joined(texts) for key, texts in paragraphs.items()}
    return [articles[key] for key in keys]


def _article_key(row: Row) -> Hashable:
    if "article" in row:
        return id(row["article"])
    title = as_name(row.get("title"))
    return (title, str(row.get("lang"))) if title else str(row.get("context"))


def _joined(paragraphs: list[object]) -> _Article:
    texts: dict[str, None] = {}
    for paragraph in paragraphs:
        with suppress(QuestionError):
            texts[as_text("context", paragraph)] = None
    texts.pop("", None)
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return _Article("\n".join(texts), dict(zip(texts, starts, strict=False)))
