"""The question that each row of a table asks, and the columns that answer it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from isdg.core import limits
from isdg.core.display import first_few, quoted
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import language_code
from isdg.core.schema import NO_MATCH, Answer, DocumentAnswer
from isdg.core.words.sentences import sentence_around
from isdg.corpora.cell_formats import Unusable
from isdg.corpora.fields import Columns
from isdg.corpora.tables import Table, TableRow
from isdg.spreadsheets.table import NULL, Json, as_text

log = logging.getLogger(__name__)

ADDED = ("answer", "score", "document", "page", "sentence")
_FAULTS_SHOWN = 10


class Question(NamedTuple):
    """A question without a context is asked of the documents."""

    text: str
    context: str | None
    lang: str | None
    question_lang: str | None


Asked = Question | IsdgError | None
"""What a row asks, why it cannot be asked, or None for a blank row."""
Answered = DocumentAnswer | IsdgError | None


def questions(table: Table, columns: Columns, given: Question, *, documents: bool) -> list[Asked]:
    """What each row asks. `given` holds what the command line says for all rows."""
    own_contexts = given.context is None and not documents
    if own_contexts and "context" not in dict(columns.layout(table.names)):
        raise IsdgError(
            "it has no `context` column, so there is no text to search. Give --documents PATH or "
            "--context-file FILE, or name the column with --columns context=NAME; it has "
            f"{first_few((quoted(name, 40) for name in table.names if name), 30)}."
        )
    asked: list[Asked] = []
    places = [index for field, index in columns.layout(table.names) if field == "lang"]
    cells = (row.cells.get(index, "") for index in places for row in table.rows)
    ignored = columns.false_languages(map(as_text, cells))
    for row in table.rows:
        try:
            asked.append(_question(row, table, columns, given, own_contexts, ignored))
        except QuestionError as fault:
            asked.append(fault.with_traceback(None))  # which would keep the row's frames
    if not any(isinstance(one, Question) for one in asked):
        faults = (f"row {n}: {one}" for n, one in enumerate(asked, table.first) if one)
        raise IsdgError(
            f"it has no question that can be asked; {next(faults, 'add some below the header.')}"
        )
    return asked


def _question(
    row: TableRow,
    table: Table,
    columns: Columns,
    given: Question,
    own_context: bool,
    false_languages: Set[str],
) -> Question | None:
    def field(name: str) -> str:
        places = (index for one, index in columns.layout(table.names) if one == name)
        cells = {as_text(row.cells.get(index, "")) for index in places} - {""}
        cells -= false_languages if name == "lang" else set()
        if unusable := next((cell for cell in cells if isinstance(cell, Unusable)), None):
            raise QuestionError("bad-field", f"`{name}` {unusable.fault}")
        if len(cells) > 1:
            message = f"two columns or keys both give `{name}`. Choose one with --columns."
            raise QuestionError("bad-field", message)
        if isinstance(cell := next(iter(cells), ""), Json) and not cell[-1].isdigit():
            raise QuestionError("bad-field", f"`{name}` is not text. Write it as one string.")
        return str(cell)

    if row.fault:
        raise row.fault
    if not "".join(map(as_text, row.cells.values())).strip():
        return None
    if table.repeats_header(row, columns):
        raise QuestionError("bad-row", "it repeats the header.")
    limits.check_question(text := field("question"))
    lang = language_code(field("lang"))
    question_lang = language_code(field("question_lang")) or given.question_lang
    if own_context:
        limits.check_text(text, context := field("context"))
        return Question(text, context, lang or given.lang, question_lang or lang or given.lang)
    # The row has no context of its own, so its language is the question's alone.
    return Question(text, given.context, given.lang, question_lang or lang or given.lang)


def answer_all(
    reader: Callable[..., Any], asked: Sequence[Asked], documents: Sequence[Path] | None
) -> list[Answered]:
    """Each distinct question is read once. A language that cannot be read costs only its rows."""
    groups: dict[tuple[str | None, str | None], list[Question]] = defaultdict(list)
    for question in dict.fromkeys(one for one in asked if isinstance(one, Question)):
        groups[question.lang, question.question_lang].append(question)
    found: dict[Question, DocumentAnswer | IsdgError] = {}
    for (lang, question_lang), group in groups.items():
        texts, contexts = [one.text for one in group], [one.context for one in group]
        source = {"documents": documents} if documents else {"context": contexts}
        try:
            answers = reader(texts, **source, lang=lang, question_lang=question_lang)
        except IsdgError as error:
            found |= dict.fromkeys(group, error)
            continue
        found |= {one: _located(best, one) for one, [best] in zip(group, answers, strict=True)}
    errors = [one for one in found.values() if isinstance(one, IsdgError)]
    if len(errors) == len(found):
        raise errors[0]
    return [found[one] if isinstance(one, Question) else one for one in asked]


def _located(answer: Answer, question: Question) -> DocumentAnswer:
    if isinstance(answer, DocumentAnswer):
        return answer
    sentence = sentence_around(question.context or "", answer.start, answer.end, question.lang)
    return DocumentAnswer(**answer.to_dict(), document=None, sentence=sentence)


def answered_grid(table: Table, answers: Sequence[Answered]) -> Iterator[Mapping[int, str]]:
    """The cells of every row from the titles down, with the added columns."""
    yield from (row.cells for row in table.titles)
    yield dict(enumerate([*table.names, *added_names(table)]))
    for row, answer in zip(table.rows, answers, strict=True):
        yield {**row.cells, **dict(enumerate(added_cells(answer), len(table.names)))}


def added_names(table: Table) -> list[str]:
    """The added columns' names. A name that the table already uses becomes `predicted_NAME`."""
    taken = {name.strip().lower() for name in table.names}
    names = []
    for name in ADDED:
        numbered = (f"predicted_{name}{f'_{n}' if n > 1 else ''}" for n in count(1))
        names.append(next(one for one in numbered if one not in taken) if name in taken else name)
        if name in taken:
            log.info(f"the table's own `{name}` column is kept; the model's is `{names[-1]}`.")
    return names


def added_cells(answer: Answered) -> list[str]:
    if not isinstance(answer, DocumentAnswer):
        return [NULL] * len(ADDED)
    document = NULL if answer.document is None else str(answer.document)
    page = NULL if answer.page is None else Json(answer.page)
    return [answer.text, Json(f"{answer.score:.4f}"), document, page, answer.sentence]


def announce(asked: Sequence[Asked], outcomes: Sequence[Answered], first: int) -> None:
    """Count and name the rows that got no answer of their own, numbering them from `first`."""
    notes: dict[str, list[int]] = defaultdict(list)
    faults: dict[str, list[int]] = defaultdict(list)
    seen = set()
    for number, (question, outcome) in enumerate(zip(asked, outcomes, strict=True), first):
        if outcome is None:
            notes["blank"].append(number)
        elif isinstance(outcome, IsdgError):
            faults[str(outcome)].append(number)
        elif outcome == NO_MATCH:
            notes["nothing in the documents matched"].append(number)
        elif not outcome.text:
            notes["the model found no answer"].append(number)
        elif question in seen:
            notes["asked before, and given the same answer"].append(number)
        seen.add(question)
    for note, numbers in notes.items():
        log.info(f"{note}: {_rows(numbers)}")
    if faults:
        faulty = sorted(number for numbers in faults.values() for number in numbers)
        log.warning(f"warning: could not be asked: {_rows(faulty)}")
    for fault, numbers in list(faults.items())[:_FAULTS_SHOWN]:
        log.warning(f"  {'rows' if numbers[1:] else 'row'} {first_few(numbers)}: {fault}")


def _rows(numbers: list[int]) -> str:
    if not numbers[1:]:
        return f"row {numbers[0]}"
    return f"{len(numbers):,} rows ({first_few(numbers)})"
