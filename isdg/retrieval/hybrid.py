"""Retrieval across languages: by the meaning of sentences, and by the words that are shared.

The constants were chosen on MLQA's English and German development questions.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from isdg.core.progress import progress
from isdg.core.schema import Document
from isdg.core.words.splitting import split_words
from isdg.core.words.terms import index_terms
from isdg.core.words.vocabulary import stop_words
from isdg.retrieval.base import Matches, Retriever
from isdg.retrieval.bm25 import BM25, postings
from isdg.retrieval.embedding import Embedder, sentences_to_embed
from isdg.retrieval.stored import Arrays, stored_index

_MEAN_WEIGHT = 0.25
_WORDS_WEIGHT = 0.75
_MATCHING_COSINE = 0.3
_TERM_LETTERS = 5
_USUAL_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt", "ru")


class HybridIndex(Retriever):
    """Retrieves by sentence embeddings, and with `words` also by BM25, in any mix of languages."""

    def __init__(
        self, documents: Sequence[Document], embedder: Embedder, *, words: bool = True
    ) -> None:
        super().__init__(documents)
        self._embedder = embedder
        texts = [document.text for document in documents]
        settings = ["hybrid", embedder.identity]
        arrays = stored_index(settings, texts, lambda: _indexed(texts, embedder))
        self._counts = arrays["counts"]  # (documents,) of sentences
        self._firsts = np.cumsum(self._counts) - self._counts
        self._vectors = arrays["vectors"].astype(np.float32)  # (sentences, width)
        self._bm25 = BM25(arrays) if words else None

    def matches(self, questions: Sequence[str], lang: str | None) -> Iterator[Matches]:
        for question, vector in zip(questions, self._embedder.questions(questions), strict=True):
            cosines = self._vectors @ vector.astype(np.float32)  # (sentences,)
            best = np.maximum.reduceat(cosines, self._firsts)
            mean = np.add.reduceat(cosines, self._firsts) / self._counts
            scores = (1 - _MEAN_WEIGHT) * best + _MEAN_WEIGHT * mean
            matched = best >= _MATCHING_COSINE
            if self._bm25 and (terms := question_terms(question, lang)):
                # Across languages only a small share of a question's words is found, so a stray
                # name or number cannot outweigh the meaning, as it does when ranks are fused.
                share = self._bm25.scores(terms) / self._bm25.ceiling(terms)
                scores, matched = scores + _WORDS_WEIGHT * share, matched | (share > 0)
            yield scores, matched


def _indexed(texts: list[str], embedder: Embedder) -> Arrays:
    # Every document needs a vector, even one of punctuation alone.
    counted = progress("Indexing", texts, unit="texts")
    split = [sentences_to_embed(text) or [text[:100]] for text in counted]
    return {
        "counts": np.array([len(sentences) for sentences in split], np.int32),
        "vectors": embedder.sentences(list(chain.from_iterable(split))),
        **postings(map(short_terms, texts)),
    }


def short_terms(text: str) -> Iterator[str]:
    """Cut terms to their first letters, which act as a stem in any language and match cognates."""
    for term in index_terms(text, None):
        singular = term.removesuffix("s") if len(term) > 3 else term
        yield term if term[0].isdigit() else singular[:_TERM_LETTERS]


def question_terms(question: str, lang: str | None) -> list[str]:
    """Drop the stop words of whichever language has most in the question; `lang` may be wrong."""
    words = split_words(question, None)
    lists = [stop_words(name) for name in (lang, *_USUAL_LANGUAGES)]
    found = [{word for word in words if word.lower() in stop} for stop in lists]
    most = max(map(len, found))
    stop = set().union(*(some for some in found if len(some) == most))
    return list(short_terms(" ".join(word for word in words if word not in stop)))
