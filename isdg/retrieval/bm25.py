"""Retrieve the documents that share words with a question, by BM25."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from isdg.core.progress import progress
from isdg.core.schema import Document
from isdg.core.words.terms import index_terms
from isdg.retrieval.base import Matches, Retriever
from isdg.retrieval.stored import Arrays, from_array, stored_index, to_array


def postings(documents: Iterable[Iterable[str]]) -> Arrays:
    """Compute Lucene's BM25 (k1 = 1.5, b = 0.75) of each term in each document that has it.

    documents: the terms of each
    returns:   the `terms`, and a sparse matrix in SciPy's CSC form with a column for each
    """
    import bm25s

    if (logger := logging.getLogger("bm25s")).level == logging.DEBUG:  # as its import sets it
        logger.setLevel(logging.NOTSET)
    numbers: dict[str, int] = {}
    ids = [[numbers.setdefault(term, len(numbers)) for term in terms] for terms in documents]
    arrays: Arrays = {"terms": to_array([*numbers]), "documents": np.array(len(ids))}
    if numbers:
        index = bm25s.BM25(k1=1.5, b=0.75, method="lucene")
        index.index((ids, numbers), create_empty_token=False, show_progress=False)
        arrays |= {name: index.scores[name] for name in ("data", "indices", "indptr")}
    return arrays


class BM25:
    """Scores documents from the arrays that `postings` made."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._count = arrays, int(arrays["documents"])
        self._numbers = {term: number for number, term in enumerate(from_array(arrays["terms"]))}

    def scores(self, terms: Iterable[str]) -> NDArray[np.float32]:
        """Sum the terms' weights in each document: (documents,)."""
        scores = np.zeros(self._count, np.float32)
        for column in map(self._column, filter(self._numbers.__contains__, terms)):
            scores[self._arrays["indices"][column]] += self._arrays["data"][column]
        return scores

    def ceiling(self, terms: Iterable[str]) -> float:
        """Sum the terms' idf, unknown terms included. No document's score reaches this sum."""
        columns = map(self._column, terms)
        return sum(log((self._count + 1) / (one.stop - one.start + 0.5)) for one in columns)

    def _column(self, term: str) -> slice:
        if (number := self._numbers.get(term)) is None:
            return slice(0, 0)
        return slice(*self._arrays["indptr"][number : number + 2].tolist())


class Index(Retriever):
    """Retrieves by BM25 on `index_terms`. A question is stemmed in the documents' language."""

    def __init__(self, documents: Sequence[Document], lang: str | None) -> None:
        super().__init__(documents)
        self._lang = lang
        texts = [document.text for document in documents]

        def build() -> Arrays:
            counted = progress("Indexing", texts, unit="documents")
            return postings(index_terms(text, lang) for text in counted)

        self._bm25 = BM25(stored_index(["bm25", lang], texts, build))

    def matches(self, questions: Sequence[str], lang: str | None) -> Iterator[Matches]:
        for question in questions:
            scores = self._bm25.scores(index_terms(question, self._lang))
            yield scores, scores > 0
