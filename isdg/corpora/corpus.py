"""A file of questions that is ready to use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.languages import language_code
from isdg.core.schema import Example, ScorerName
from isdg.corpora import rows, tydi, xqa
from isdg.corpora.fields import Columns
from isdg.corpora.notes import Note, ValidationReport
from isdg.corpora.validation import Languages, Source, usable_examples


@dataclass(frozen=True, slots=True)
class Corpus:
    """Questions with distinct ids. Each answer that has a place is an exact slice of its context.

    scorer:      a published benchmark's official one, else `unicode`
    repairs:     what had to be mended to get there
    open_domain: the questions come with retrieved documents, and their answers with no place
    unplaced:    the answers that could not be placed; they are kept, with `start=None`
    left_out:    the rows that could not be used
    """

    path: Path
    examples: tuple[Example, ...]
    scorer: ScorerName
    repairs: tuple[Note, ...]
    open_domain: bool = False
    unplaced: tuple[Note, ...] = ()
    left_out: tuple[Note, ...] = ()


class CorpusStream:
    """A Corpus that is iterated, any number of times, instead of held.

    A streamed file is read anew each time. Its notes are known, and announced, once a pass has
    ended; that is also when it is refused if most of it could not be used.
    """

    def __init__(
        self,
        path: Path,
        source: Source,
        wanted: Languages,
        *,
        labelled: bool,
        parallel: bool,
        any_ids: bool,
    ) -> None:
        self.path = path
        self.files = source.files
        self.scorer = source.scorer
        self.open_domain = source.open_domain
        self.repairs: tuple[Note, ...] = ()
        self.unplaced: tuple[Note, ...] = ()
        self.left_out: tuple[Note, ...] = ()
        self._wanted, self._labelled = wanted, labelled
        self._parallel, self._any_ids = parallel, any_ids
        self._contents = source if source.streamed else tuple(self._read(source))

    def __iter__(self) -> Iterator[Example]:
        contents = self._contents
        return self._read(contents) if isinstance(contents, Source) else iter(contents)

    def _read(self, source: Source) -> Iterator[Example]:
        report = ValidationReport(source.in_memory)
        seen: set[tuple[str, str | None]] = set()
        kept, shared = 0, []
        for example in usable_examples(source, report, self._wanted, labelled=self._labelled):
            key = example.id, example.lang if self._parallel else None
            if key in seen and not self._any_ids:
                shared.append(example.id)
                continue
            seen.add(key)
            kept += 1
            yield example
        if 10 * len(shared) > kept:  # parallel data, and not a slip
            raise IsdgError(
                f"{printable(self.path)}, question {quoted(shared[0])}: the id is used in "
                f"{shared.count(shared[0]) + 1} languages. Select one with `lang` or "
                "`question_lang`, or give each question its own id."
            )
        message = "a question in another language has the same id. Give each its own id."
        report.left_out += (Note(id_, "duplicate-id", message) for id_ in shared)
        report.refuse_if_mostly_left_out(self.path, kept)
        if not (self.left_out or self.unplaced):
            report.announce(self.path, kept)
        self.repairs, self.unplaced = tuple(report.repairs), tuple(report.unplaced)
        self.left_out = tuple(report.left_out)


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
) -> CorpusStream:
    """As `read_corpus`, but XQA and TyDi QA's primary format are never held in memory.

    articles: a question's context is its whole article, not just its paragraph
    parallel: questions whose contexts are in different languages may share an id
    any_ids:  so may those that differ only in their own language; for callers that use no ids
    split:    the one to read, in a folder of several XQA splits
    data:     rows in memory to read instead, which `path` then only names in messages
    """
    path, wanted = locate(path), (language_code(lang), language_code(question_lang))
    if data is None:
        source = find_source(path, lang=wanted[0], columns=columns, articles=articles, split=split)
    else:
        source = rows.source(path, wanted[0], Columns(columns), articles=articles, data=data)
    return CorpusStream(path, source, wanted, labelled=labelled, parallel=parallel, any_ids=any_ids)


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
    examples = tuple(corpus)
    return Corpus(
        path=corpus.path,
        examples=examples,
        scorer=corpus.scorer,
        repairs=corpus.repairs,
        open_domain=corpus.open_domain,
        unplaced=corpus.unplaced,
        left_out=corpus.left_out,
    )


def find_source(
    path: Path,
    *,
    lang: str | None = None,
    columns: Mapping[str, str] | None = None,
    articles: bool = False,
    split: str | None = None,
) -> Source:
    """Tell the format of a file or folder."""
    if halves := xqa.find_split(path, lang, split):
        return xqa.source(halves, lang)
    if tydi.is_tydi(path):
        return tydi.source(path)
    return rows.source(path, lang, Columns(columns), articles=articles)
