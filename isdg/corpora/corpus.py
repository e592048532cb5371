"""Open a file of questions in any format, and tell the user about its faults."""

import logging
import shlex
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from isdg.core.display import first_few, printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.languages import language_code
from isdg.core.schema import Example
from isdg.corpora import rows, tydi, xqa
from isdg.corpora.fields import Columns
from isdg.corpora.validation import NO_ANSWER, Note, Notes, Source, usable_examples

log = logging.getLogger(__name__)


class Corpus:
    """A file's usable questions, which can be iterated any number of times.

    Ids are distinct, and each answer that has a place is an exact slice of its context.
    XQA and TyDi QA are read anew in each pass, so their notes are known only after the first.

    scorer:      a published benchmark's official scorer, else `unicode`
    open_domain: whether questions come with retrieved documents, and answers without a place
    repairs:     what was mended
    unplaced:    the answers that could not be placed; they are kept, with `start=None`
    left_out:    the rows that could not be used
    """

    repairs: tuple[Note, ...] = ()
    unplaced: tuple[Note, ...] = ()
    left_out: tuple[Note, ...] = ()

    def __init__(self, path: Path, source: Source, check: Callable[..., Iterator[Example]]) -> None:
        self.path, self.files = path, source.files
        self.scorer, self.open_domain = source.scorer, source.open_domain
        self._check = check
        self._contents = source if source.streamed else tuple(self._read(source))

    def __iter__(self) -> Iterator[Example]:
        contents = self._contents
        return self._read(contents) if isinstance(contents, Source) else iter(contents)

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        return tuple(self)

    def _read(self, source: Source) -> Iterator[Example]:
        notes, kept = Notes(), 0
        for example in self._check(source, notes):
            kept += 1
            yield example
        command = f"`isdg check {printable(shlex.quote(str(self.path)))}`"
        command = "`isdg check`, on a file of these rows," if source.in_memory else command
        if len(notes.left_out) > kept:
            raise _refusal(self.path, notes.left_out, kept, command)
        if not (self.left_out or self.unplaced):  # or else an earlier pass has warned
            _announce(self.path, notes, kept, command)
        self.repairs, self.unplaced = tuple(notes.repairs), tuple(notes.unplaced)
        self.left_out = tuple(notes.left_out)


def _refusal(path: Path, left_out: list[Note], kept: int, command: str) -> IsdgError:
    if not kept and all(note.kind == NO_ANSWER for note in left_out):
        return IsdgError(
            f"{printable(path)}: no question has an answer, so there is nothing to train on or to "
            "score. The answers are missing or blank (XTREME blanks those of its test sets). Use "
            "a labelled copy, name the answers' column with `columns`, or use `isdg predict` to "
            "answer the questions."
        )
    message, lost = f"{printable(path)}, {left_out[0]}", len(left_out)
    if lost > 1:
        message += f"\n{lost:,} of its {lost + kept:,} questions cannot be used; "
        message += f"{command} lists them."
    return IsdgError(message)


def _announce(path: Path, notes: Notes, kept: int, command: str) -> None:
    lost = len(notes.left_out)
    unplaced = "answers with no place in their context, which are scored but not trained on"
    for fault, listed in (
        (f"left out {lost:,} of {lost + kept:,} questions", notes.left_out),
        (f"{unplaced}: {len(notes.unplaced):,}", notes.unplaced),
    ):
        if listed:
            ids = first_few(map(quoted, dict.fromkeys(note.id for note in listed)))
            log.warning(
                f"warning: {printable(path)}: {fault} ({ids}). First, {listed[0].message} "
                f"{command} lists them."
            )


def open_corpus(
    path: str | Path,
    *,
    lang: str | None = None,
    question_lang: str | None = None,
    columns: Mapping[str, str] | None = None,
    labelled: bool = False,
    articles: bool = False,
    parallel: bool = False,
    any_ids: bool = False,
    split: str | None = None,
    data: Any = None,
) -> Corpus:
    """Open a file as `read_corpus` does, but never hold XQA or TyDi QA in memory.

    articles: a question's context is its whole article, not just its paragraph
    parallel: questions whose contexts are in different languages may share an id
    any_ids:  questions may share an id if their languages differ at all
    split:    the split to read, in a folder of several XQA splits
    data:     rows in memory to read instead, which `path` then only names in messages
    """
    path, wanted = locate(path), (language_code(lang), language_code(question_lang))
    source = find_source(path, Columns(columns), wanted[0], articles, split, data)
    check = partial(
        usable_examples, wanted=wanted, labelled=labelled, parallel=parallel, any_ids=any_ids
    )
    return Corpus(path, source, check)


def read_corpus(
    path: str | Path,
    *,
    lang: str | None = None,
    question_lang: str | None = None,
    columns: Mapping[str, str] | None = None,
    labelled: bool = False,
) -> Corpus:
    """Read JSON, JSON Lines, Parquet, CSV, TSV, .xlsx, XQA or TyDi QA, gzipped or not.

    Where the rows declare their languages, `lang` (the contexts') and `question_lang` select among
    them. Otherwise they declare the languages, in place of what the file's name says.
    `columns` gives the file's own names for fields: {"context": "review"}.

    A row that cannot be used is left out and announced; with `labelled`, so is a question whose
    answer is blank. Raises IsdgError if that is most of the file.
    """
    corpus = open_corpus(
        path, lang=lang, question_lang=question_lang, columns=columns, labelled=labelled
    )
    corpus.examples = tuple(corpus)  # so that a streamed file's faults show now
    return corpus


def find_source(
    path: Path,
    columns: Columns,
    lang: str | None = None,
    articles: bool = False,
    split: str | None = None,
    data: Any = None,
) -> Source:
    """Recognise the format of a file or folder."""
    if data is None and (halves := xqa.find_split(path, lang, split)):
        return xqa.source(halves, lang)
    if data is None and tydi.is_tydi(path):
        return tydi.source(path)
    return rows.source(path, lang, columns, articles, data)
