"""The one pass from any format's records to examples: ids, languages, and notes on faults."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from isdg.core import limits
from isdg.core.display import printable
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import is_same_language, language_code, selects
from isdg.core.schema import Example, ScorerName
from isdg.corpora.notes import NO_ANSWER, Finding, Note, ValidationReport
from isdg.corpora.values import as_text

Languages = tuple[str | None, str | None]  # of the contexts, and of the questions


class Record(NamedTuple):
    """A question whose values are not yet checked.

    build: makes its Example, given a list to add Findings to and the keywords `id`, `lang` and
           `question_lang`; or else why the row could not be read
    """

    default_id: str
    build: Callable[..., Example] | QuestionError
    id: Any = None
    lang: Any = None
    question_lang: Any = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """What a format knows about a file.

    named:        the languages that its name or folder gives
    multilingual: its rows declare several languages, so a blank one cannot be guessed
    streamed:     `records` reads the file anew each time
    in_memory:    the rows are from a program, and `files` only names them
    """

    files: tuple[Path, ...]
    records: Callable[[], Iterable[Record]]
    scorer: ScorerName = "unicode"
    named: Languages = (None, None)
    multilingual: bool = False
    streamed: bool = False
    open_domain: bool = False
    in_memory: bool = False


def usable_examples(
    source: Source,
    report: ValidationReport,
    wanted: Languages = (None, None),
    *,
    labelled: bool = False,
) -> Iterator[Example]:
    """The questions in the `wanted` languages. Those that cannot be used go into `report`."""
    seen: set[tuple[str, str | None, str | None]] = set()
    skipped: dict[str, set[str]] = {}
    for record in source.records():
        id_ = record.default_id
        findings: list[Finding] = []
        try:
            id_ = _id(record)
            if isinstance(record.build, QuestionError):
                raise record.build
            if not (languages := _languages(record, source, wanted, skipped)):
                continue
            if (key := (id_, *languages)) in seen:
                message = "an earlier question has the same id. Give each its own id."
                raise QuestionError("duplicate-id", message)
            example = record.build(findings, id=id_, lang=languages[0], question_lang=languages[1])
            _check_labels(example, labelled)
        except QuestionError as error:
            place = f"on line {record.line}, " if record.line and error.kind != "bad-json" else ""
            report.left_out.append(Note(id_, error.kind, f"{place}{error}"))
            continue
        seen.add(key)
        for finding in findings:
            report.add(Note(id_, *finding))
        yield example
    if not seen and not report.left_out:
        raise IsdgError(f"{printable(source.files[0])}: {_why_empty(wanted, skipped)}")


def _id(record: Record) -> str:
    id_ = as_text("id", record.id).strip() or record.default_id
    limits.check_unicode("id", id_)
    return id_


def _languages(
    record: Record, source: Source, wanted: Languages, skipped: dict[str, set[str]]
) -> Languages | None:
    """None for a question in other languages than are wanted; `skipped` collects those."""
    if wanted[0] and source.multilingual and not record.lang:
        message = "`lang` is empty, in a file of several languages. Fill it in."
        raise QuestionError("bad-language", message)
    codes = []
    fields = ("lang", record.lang, wanted[0]), ("question_lang", record.question_lang, wanted[1])
    for name, value, wants in fields:
        has = None if value is None else language_code(as_text(name, value))
        if has and wants and not selects(wants, has):
            skipped.setdefault(name, set()).add(has)
            return None
        # Rows in `zh` and `zh-hans` that are selected together stay together, under one code.
        codes.append(wants if not has or (wants and is_same_language(wants, has)) else has)
    lang = codes[0] or source.named[0]
    return lang, codes[1] or source.named[1] or lang


def _check_labels(example: Example, required: bool) -> None:
    if example.unanswerable and example.answers:
        raise QuestionError(
            "contradiction", "it is marked `is_impossible` but has an answer. Remove one of them."
        )
    if required and not example.labelled:
        raise QuestionError(
            NO_ANSWER,
            "its answer is missing or blank. Fill it in, or set `is_impossible` if the context "
            "has none.",
        )


def _why_empty(wanted: Languages, skipped: dict[str, set[str]]) -> str:
    for name, wants in (("question_lang", wanted[1]), ("lang", wanted[0])):
        if name in skipped:
            present = ", ".join(sorted(skipped[name]))
            return f"no question has the `{name}` {wants}. Choose one of {present}."
    return "it holds no questions. Check that it is the right file."
