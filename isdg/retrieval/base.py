"""The `Retriever` interface, which gives each question its best documents."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from isdg.core.digests import text_digest
from isdg.core.errors import IsdgError
from isdg.core.schema import Document, Example, Gold

RetrieverName = Literal["hybrid", "embedding", "bm25"]
RETRIEVERS: tuple[RetrieverName, ...] = get_args(RetrieverName)

Matches = tuple[NDArray[np.floating], NDArray[np.bool_]]
"""Each document's score, the higher the better, and whether it matches at all. (documents,)"""

_QUESTIONS_AT_ONCE = 256


class Retriever(ABC):
    """An index of a collection. Searching changes nothing in it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        if not documents:
            raise IsdgError("the collection is empty. Give it at least one document with text.")
        self.documents = documents

    @abstractmethod
    def matches(self, questions: Sequence[str], lang: str | None) -> Iterator[Matches]:
        """Yield the documents' scores for each question. `lang` is the questions' language."""

    def search(
        self, questions: Sequence[str], k: int = 10, lang: str | None = None
    ) -> list[list[int]]:
        """List each question's best `k` matching documents. Ties keep the collection's order."""
        if k < 1:
            raise IsdgError(f"cannot retrieve {k} documents. Ask for at least 1.")
        return [best_first(*found)[:k].tolist() for found in self.matches(questions, lang)]

    def gold(self, example: Example) -> int | None:
        """Find the document that is the example's own context, or has its name and contains it."""
        if not example.contexts:
            return None
        text, (by_name, by_text) = example.contexts[0], self._numbers
        named = by_name.get(example.sources[0]) if example.sources else None
        if named is not None and self.documents[named].text == text:
            return named
        if (same := by_text.get(text_digest(text))) is not None:
            return same
        return named if named is not None and text in self.documents[named].text else None

    def attach(
        self, examples: Iterable[Example], *, k: int = 10, force_gold: bool = False
    ) -> Iterator[Example]:
        """Give each example `k` documents, as XQA does. Unmatched ones fill the last places."""
        for example in examples:
            [best] = self.search([example.question], k, example.question_lang)
            rest = (number for number in range(len(self.documents)) if number not in best)
            yield self._attached(example, [*best, *islice(rest, k - len(best))], k, force_gold)[0]

    def retrieve(
        self, examples: Iterable[Example], *, k: int, force_gold: bool
    ) -> Iterator[tuple[Example, Example, bool]]:
        """Yield each example, a copy with its matching documents, and whether its own was found."""
        for lang, stream in groupby(examples, lambda example: example.question_lang):
            while batch := list(islice(stream, _QUESTIONS_AT_ONCE)):
                found = self.search([example.question for example in batch], k, lang)
                for example, best in zip(batch, found, strict=True):
                    yield example, *self._attached(example, best, k, force_gold)

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[str, int]]:
        """Map each name, and each text's digest, to the first document that has it."""
        numbered = list(enumerate(self.documents))[::-1]
        return {d.name: i for i, d in numbered}, {text_digest(d.text): i for i, d in numbered}

    def _attached(
        self, example: Example, best: list[int], k: int, force_gold: bool
    ) -> tuple[Example, bool]:
        documents = [self.documents[number] for number in best]
        gold = self.gold(example)
        place = best.index(gold) if gold is not None and gold in best else None
        found = place is not None
        if force_gold and not found and (own := self._own(example, gold)):
            del documents[k - 1 :]
            # A fixed place would tell a ranker or a reader which document holds the answer.
            place = zlib.crc32(example.id.encode()) % (len(documents) + 1)
            documents.insert(place, own)
        return _with_documents(example, documents, place), found

    def _own(self, example: Example, gold: int | None) -> Document | None:
        if gold is not None:
            return self.documents[gold]
        if not example.contexts or not example.contexts[0].strip():
            return None
        text = example.contexts[0]
        return Document(example.sources[0] if example.sources else text_digest(text)[:16], text)


def best_first(scores: NDArray[np.floating], matched: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the numbers of the matching documents, best first."""
    numbers = np.flatnonzero(matched)
    return numbers[np.argsort(-scores[numbers], kind="stable")]


def _with_documents(example: Example, documents: list[Document], place: int | None) -> Example:
    """Answers keep their positions if the gold document is there, at `place`."""
    shift = -1 if place is None else documents[place].text.find(example.contexts[0])
    answers = tuple(
        Gold(gold.text)
        if place is None or shift < 0 or gold.start is None or gold.context != 0
        else Gold(gold.text, gold.start + shift, place)
        for gold in example.answers
    )
    return replace(
        example,
        contexts=tuple(document.text for document in documents),
        sources=tuple(document.name for document in documents),
        answers=answers,
        offsets=(),
        occurrences=None,
    )
