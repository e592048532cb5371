"""Turn any format's records into examples: check ids and languages, and note each fault."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from isdg.core import limits
from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import is_same_language, language_code, selects
from isdg.core.reading import parse_json
from isdg.core.schema import Example, Gold, ScorerName
from isdg.corpora.fields import Row
from isdg.corpora.offsets import AMBIGUOUS, NOT_FOUND, Finding
from isdg.corpora.values import as_text

Languages = tuple[str | None, str | None]  # of the contexts, and of the questions

NO_ANSWER = "no-answer"
NO_DOCUMENTS = "no-documents", "it has no document with text; kept, with an empty one."
BLANK_ANSWER = "blank-answer", "a blank answer among others was dropped."


class ParallelIds(IsdgError):
    """A file uses its ids in several languages, and none was selected."""


@dataclass(frozen=True, slots=True)
class Note:
    """A repair made to a question, or a problem with it. `kind` is a stable name to count by."""

    id: str
    kind: str
    message: str

    def __str__(self) -> str:
        return f"question {quoted(self.id)}: {self.message}"


@dataclass
class Notes:
    """The notes of one pass through a file, in the file's order."""

    repairs: list[Note] = field(default_factory=list)
    unplaced: list[Note] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)


class Content(NamedTuple):
    """The fields of an Example that each format reads in its own way."""

    question: str
    contexts: tuple[str, ...]
    answers: tuple[Gold, ...]
    unanswerable: bool
    sources: tuple[str, ...]


class Record(NamedTuple):
    """A question whose values are not yet checked.

    row:  has its `id`, `lang` and `question_lang`, or else its `fault`
    read: checks the other values, and adds each repair to the list that it is given
    """

    default_id: str
    row: Row
    read: Callable[[list[Finding]], Content]
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """What a format knows about a file.

    named:        the languages that its name or folder gives
    multilingual: whether its rows declare several languages, so a blank one cannot be guessed
    streamed:     whether `records` reads the file anew each time
    in_memory:    whether the rows are from a program, and `files` only names them
    """

    files: tuple[Path, ...]
    records: Callable[[], Iterable[Record]]
    scorer: ScorerName = "unicode"
    named: Languages = (None, None)
    multilingual: bool = False
    streamed: bool = False
    open_domain: bool = False
    in_memory: bool = False


def json_row(text: str, line: int, keys: set[str], fault: str) -> Row:
    """Read a line of a streamed file. The row has a `fault` unless it is an object with `keys`."""
    try:
        return as_row(parse_json(text, line), keys, fault)
    except QuestionError as error:
        return {"fault": error}


def as_row(value: Any, keys: set[str], fault: str) -> Row:
    is_row = isinstance(value, dict) and keys <= value.keys()
    return value if is_row else {"fault": QuestionError("bad-row", fault)}


def usable_examples(
    source: Source,
    notes: Notes,
    wanted: Languages = (None, None),
    *,
    labelled: bool = False,
    parallel: bool = False,
    any_ids: bool = False,
) -> Iterator[Example]:
    """Yield the questions in the `wanted` languages, and note those that cannot be used."""
    seen: set[tuple[str, str | None, str | None]] = set()
    kept: set[str | tuple[str, str | None]] = set()
    shared: list[str] = []
    skipped: dict[str, set[str]] = {}
    for id_, row, read, line in source.records():
        findings: list[Finding] = []
        try:
            stated_id = as_text("id", row.get("id")).strip()
            limits.check_unicode("id", stated_id or id_)
            id_ = stated_id or id_
            if isinstance(row.get("fault"), QuestionError):
                raise row["fault"]
            if not (languages := _languages(row, source, wanted, skipped)):
                continue
            if (identity := (id_, *languages)) in seen:
                message = "an earlier question has the same id. Give each its own id."
                raise QuestionError("duplicate-id", message)
            question, contexts, answers, unanswerable, sources = read(findings)
            example = Example(id_, question, contexts, answers, unanswerable, *languages, sources)
            _check_labels(example, labelled)
        except QuestionError as error:
            place = f"on line {line}, " if line and error.kind != "bad-json" else ""
            notes.left_out.append(Note(id_, error.kind, f"{place}{error}"))
            continue
        seen.add(identity)
        key = (id_, example.lang) if parallel else id_
        if key in kept and not any_ids:
            shared.append(id_)
            continue
        kept.add(key)
        for kind, message in findings:
            listed = notes.unplaced if kind in (NOT_FOUND, AMBIGUOUS) else notes.repairs
            listed.append(Note(id_, kind, message))
        yield example
    if not seen and not notes.left_out:
        raise IsdgError(f"{printable(source.files[0])}: {_why_empty(wanted, skipped)}")
    if 10 * len(shared) > len(kept):  # so many are parallel data, and not a mistake
        raise ParallelIds(
            f"{printable(source.files[0])}, question {quoted(shared[0])}: the id is used in "
            f"{shared.count(shared[0]) + 1} languages. Select one with `lang` or `question_lang`, "
            "or give each question its own id."
        )
    message = "a question in another language has the same id. Give each its own id."
    notes.left_out += (Note(id_, "duplicate-id", message) for id_ in shared)


def _languages(
    row: Row, source: Source, wanted: Languages, skipped: dict[str, set[str]]
) -> Languages | None:
    """Return a question's languages. An unwanted one goes into `skipped`, and gives None."""
    if wanted[0] and source.multilingual and not row.get("lang"):
        message = "`lang` is empty, in a file of several languages. Fill it in."
        raise QuestionError("bad-language", message)
    codes = []
    for name, wants in zip(("lang", "question_lang"), wanted, strict=True):
        has = language_code(as_text(name, row[name])) if name in row else None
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
