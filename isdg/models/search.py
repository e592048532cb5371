"""Choose the paragraphs to read in a user's documents, and locate the answers in them."""

import logging
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.core.schema import NO_MATCH, Answer, Document, DocumentAnswer, Example
from isdg.core.words.sentences import sentence_around
from isdg.models.collection import COLLECTIONS_KEPT, Collections, Documents
from isdg.retrieval import RankerName, RetrieverName, select
from isdg.retrieval.base import RETRIEVERS, Retriever, best_first
from isdg.retrieval.bm25 import Index
from isdg.retrieval.embedding import Embedder
from isdg.retrieval.hybrid import HybridIndex, question_terms, short_terms
from isdg.retrieval.paragraphs import split_document
from isdg.retrieval.rankers import RANKERS
from isdg.retrieval.stored import Arrays, stored_index

log = logging.getLogger(__name__)

Read = Callable[[list[Example]], Iterable[Sequence[tuple[Answer, int | None]]]]
"""A function that gives each example's answers, with the numbers of the contexts that hold them."""


class Passage(NamedTuple):
    """A slice of document number `document`, from `start` on."""

    document: int
    start: int
    text: str

    def inner(self, start: int, text: str) -> "Passage":
        """Place in the document a text that lies at `start` within this passage."""
        return Passage(self.document, self.start + start, text)


class DocumentSearch:
    """Searches documents for the `Reader`, whose arguments these are. Threads may share it.

    Where the ranker is the retriever, as by default, one index of all paragraphs does both jobs.
    """

    def __init__(
        self,
        *,
        retriever: RetrieverName,
        ranker: RankerName | None,
        embedder: Embedder,
        top_documents: int,
        paragraphs: int,
        paragraph_words: int,
    ) -> None:
        ranker = ranker or ("linear" if retriever == "bm25" else retriever)
        for kind, name, names in (
            ("retriever", retriever, RETRIEVERS),
            ("ranker", ranker, RANKERS),
        ):
            if name not in names:
                raise IsdgError(f"there is no {kind} {name!r}. Choose one of {', '.join(names)}.")
        self._retriever, self._ranker = retriever, ranker
        self._top_documents, self._keep, self._words = top_documents, paragraphs, paragraph_words
        self._embedder = embedder
        self._collections = Collections()
        self._indexes = lru_cache(COLLECTIONS_KEPT)(_Indexes)

    def answer(
        self, examples: Sequence[Example], given: Documents, read: Read
    ) -> list[list[DocumentAnswer]]:
        """Answer each question. One that nothing matches gets `[NO_MATCH]`."""
        documents = self._collections(given)
        found = self._passages(examples, documents)
        matched = [number for number, passages in enumerate(found) if passages]
        if lost := [one.question for one, some in zip(examples, found, strict=True) if not some]:
            more = f" or {len(lost) - 1:,} more of the questions" if len(lost) > 1 else ""
            log.warning(f"warning: nothing in the documents matches {quoted(lost[0])}{more}.")
        narrowed = [
            replace(examples[number], contexts=tuple(one.text for one in found[number]))
            for number in matched
        ]
        answers = [[NO_MATCH] for _ in examples]
        for number, located in zip(matched, read(narrowed) if matched else (), strict=True):
            answers[number] = [
                DocumentAnswer(answer.text, 0, 0, answer.score, None)
                if context is None
                else _in_document(answer, found[number][context], documents, examples[number].lang)
                for answer, context in located
            ]
        return answers

    def _passages(
        self, examples: Sequence[Example], documents: tuple[Document, ...]
    ) -> list[list[Passage]]:
        """What to read for each question, best first."""
        indexes = self._indexes(documents, self._embedder, self._words)
        found: list[list[Passage]] = [[] for _ in examples]
        open_questions: dict[tuple[str | None, str | None], list[int]] = {}
        for number, one in enumerate(examples):
            found[number] = self._all_if_few(one, indexes)
            if not found[number]:
                open_questions.setdefault((one.lang, one.question_lang), []).append(number)
        for numbers in open_questions.values():
            search = self._paragraphs if self._ranker == self._retriever else self._ranked
            searched = search([examples[number] for number in numbers], indexes)
            for number, passages in zip(numbers, searched, strict=True):
                found[number] = passages
        return found

    def _all_if_few(self, example: Example, indexes: "_Indexes") -> list[Passage]:
        """Skip the search if all passages can be read, and one shares a word with the question."""
        most = min(self._keep, self._top_documents)
        if self._retriever == "bm25" or len(indexes.documents) > most:
            return []
        if len(passages := indexes.passages()) > self._keep:
            return []
        terms = set(question_terms(example.question, example.question_lang))
        return passages if any(terms.intersection(short_terms(p.text)) for p in passages) else []

    def _paragraphs(self, examples: list[Example], indexes: "_Indexes") -> Iterable[list[Passage]]:
        passages, index = indexes.passages(), indexes.of_passages(self._retriever)
        for matches in index.matches([one.question for one in examples], examples[0].question_lang):
            best: list[Passage] = []
            for passage in map(passages.__getitem__, best_first(*matches)):
                if len({one.document for one in (*best, passage)}) <= self._top_documents:
                    best.append(passage)
                if len(best) == self._keep:
                    break
            yield best

    def _ranked(self, examples: list[Example], indexes: "_Indexes") -> Iterable[list[Passage]]:
        index = indexes.of_documents(self._retriever, examples[0].lang)
        questions = [one.question for one in examples]
        found = index.search(questions, self._top_documents, examples[0].question_lang)
        for example, best in zip(examples, found, strict=True):
            parts = [part for number in best for part in _parts(number, indexes.documents[number])]
            chosen = select(
                replace(example, contexts=tuple(part.text for part in parts)),
                self._ranker,
                keep=self._keep,
                words=self._words,
                embedder=self._embedder,
            )
            places = zip(map(int, chosen.sources), chosen.offsets, chosen.contexts, strict=True)
            yield [parts[n].inner(start, text) for n, start, text in places if parts]


class _Indexes:
    """The indexes of one collection. Each is built once, when it is first wanted."""

    def __init__(self, documents: tuple[Document, ...], embedder: Embedder, words: int) -> None:
        self.documents, self._embedder, self._words = documents, embedder, words
        self._built: dict[object, Any] = {}
        self._lock = RLock()

    def passages(self) -> list[Passage]:
        def cut(texts: list[str]) -> Arrays:
            places = [
                (number, paragraph.start, paragraph.start + len(paragraph.text))
                for number, text in enumerate(progress("Splitting", texts, unit="texts"))
                for paragraph in split_document(text, None, self._words)
            ]
            return {"places": np.array(places)}

        def split() -> list[Passage]:
            parts = [part for one in enumerate(self.documents) for part in _parts(*one)]
            texts = [part.text for part in parts]
            places = stored_index(["paragraphs", self._words], texts, lambda: cut(texts))["places"]
            return [parts[n].inner(start, texts[n][start:end]) for n, start, end in places.tolist()]

        return self._once("passages", split)

    def of_passages(self, name: RetrieverName) -> Retriever:
        def build() -> Retriever:
            texts = [Document("", passage.text) for passage in self.passages()]
            return HybridIndex(texts, self._embedder, words=name == "hybrid")

        return self._once("of passages", build)

    def of_documents(self, name: RetrieverName, lang: str | None) -> Retriever:
        if name == "bm25":
            return self._once(("bm25", lang), lambda: Index(self.documents, lang))
        return self._once(
            name, lambda: HybridIndex(self.documents, self._embedder, words=name == "hybrid")
        )

    def _once(self, key: object, build: Callable[[], Any]) -> Any:
        with self._lock:
            if key not in self._built:
                self._built[key] = build()
            return self._built[key]


def _parts(number: int, document: Document) -> list[Passage]:
    """The document, cut at each page that starts a new paragraph.

    A page is often a record of its own, such as an invoice or a slide. A reader that is shown
    several at once takes one record's number for another's.
    """
    text = document.text
    cuts = {0, len(text), *(at for at in document.pages if text.endswith("\n\n", 0, at))}
    return [Passage(number, start, text[start:end]) for start, end in pairwise(sorted(cuts))]


def _in_document(
    answer: Answer, passage: Passage, documents: Sequence[Document], lang: str | None
) -> DocumentAnswer:
    document = documents[passage.document]
    start, end = passage.start + answer.start, passage.start + answer.end
    page = bisect_right(document.pages, start) or None
    sentence = sentence_around(document.text, start, end, lang)
    return DocumentAnswer(answer.text, start, end, answer.score, document.name, page, sentence)
