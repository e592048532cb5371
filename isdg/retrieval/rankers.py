"""Rank the paragraphs of a question's documents, and keep the best of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from math import hypot, log
from operator import mul
from typing import Literal, get_args

from isdg.core.errors import IsdgError
from isdg.core.languages import is_same_language
from isdg.core.schema import Document, Example, Gold
from isdg.core.words.splitting import split_words
from isdg.core.words.terms import index_terms
from isdg.core.words.vocabulary import stop_words
from isdg.retrieval.embedding import Embedder, shared_embedder
from isdg.retrieval.hybrid import HybridIndex
from isdg.retrieval.paragraphs import Paragraph, split_document

RankerName = Literal[
    "truncate", "tfidf", "linear", "reweighted", "tfidf_truncate", "embedding", "hybrid"
]
RANKERS: tuple[RankerName, ...] = get_args(RankerName)
LEXICAL_RANKERS = RANKERS[:5]  # the rankers of Schäfer (2020), which need no model

# The weights of DocumentQA's linear ranker (Clark and Gardner 2018). A lower sum is better.
_DISTANCE = 5.1337
_START_WORD = 0.4602
_FIRST = -0.0861
_SAME_CASE = -0.1554
_OTHER_CASE = 0.0499


class Candidates:
    """One question's paragraphs in retrieval order. The rankers share their intermediate scores.

    documents: for each paragraph, the number of the context that it was cut from
    """

    def __init__(self, example: Example, words: int, embedder: Embedder | None = None) -> None:
        if words < 1:
            raise IsdgError(f"a paragraph cannot have {words} words. Set `words` to 1 or more.")
        split = [split_document(context, example.lang, words) for context in example.contexts]
        self.paragraphs = list(chain.from_iterable(split))
        self.documents = [number for number, parts in enumerate(split) for _ in parts]
        self._example, self._lang, self._embedder = example, example.lang, embedder
        question_lang = example.question_lang or example.lang
        stop = stop_words(question_lang)
        question = split_words(example.question, question_lang)
        self._question = [word for word in question if word.lower() not in stop]

    def order(self, ranker: RankerName) -> list[int]:
        """Return indices into `paragraphs`, best first. Ties stay in retrieval order."""
        scores = self.scores(ranker)
        return sorted(range(len(scores)), key=lambda index: round(scores[index], 10))

    def scores(self, ranker: RankerName) -> Sequence[float]:
        """Score each paragraph. The lowest score is the best."""
        match ranker:
            case "truncate":
                return range(len(self.paragraphs))
            case "tfidf":
                return self._distances
            case "reweighted":
                return self._content_scores
            case "linear":
                pairs = zip(self._content_scores, self._position_scores(), strict=True)
                return [content + position for content, position in pairs]
            case "tfidf_truncate":
                ranks = {index: rank for rank, index in enumerate(self.order("tfidf"))}
                return [(ranks[index] + index) / 2 for index in range(len(ranks))]
            case "embedding" | "hybrid":
                return self._embedding_scores(words=ranker == "hybrid")
        raise IsdgError(f"there is no ranker {ranker!r}. Choose one of {', '.join(RANKERS)}.")

    @cached_property
    def _distances(self) -> list[float]:
        # The question is stemmed in the documents' language, so that a name gets the same stem.
        question = Counter(index_terms(" ".join(self._question), self._lang))
        return tfidf_distances(question, [paragraph.terms for paragraph in self.paragraphs])

    @cached_property
    def _content_scores(self) -> list[float]:
        spellings: dict[str, set[str]] = {}
        for word in self._question:
            spellings.setdefault(f" {word.lower()} ", set()).add(f" {word} ")
        matches = (_count_matches(paragraph, spellings) for paragraph in self.paragraphs)
        return [
            _DISTANCE * distance + _SAME_CASE * same + _OTHER_CASE * other
            for distance, (same, other) in zip(self._distances, matches, strict=True)
        ]

    def _embedding_scores(self, *, words: bool) -> list[float]:
        if len(self.paragraphs) < 2:
            return [0.0] * len(self.paragraphs)
        texts = [Document("", paragraph.text) for paragraph in self.paragraphs]
        index = HybridIndex(texts, self._embedder or shared_embedder(), words=words)
        [(scores, _)] = index.matches([self._example.question], self._example.question_lang)
        return (-scores).tolist()

    def _position_scores(self) -> list[float]:
        previous = [None, *self.documents]
        return [
            _START_WORD * log(paragraph.start_word / 400 + 1)
            + _FIRST * (self.documents[index] != previous[index])
            for index, paragraph in enumerate(self.paragraphs)
        ]


def tfidf_distances(question: Counter[str], paragraphs: Sequence[Counter[str]]) -> list[float]:
    """Compute cosine distances under smoothed idf weights that are fitted on `paragraphs` alone."""
    frequencies = Counter(chain.from_iterable(paragraphs))
    idf = [log((1 + len(paragraphs)) / (1 + found)) + 1 for found in range(len(paragraphs) + 1)]
    weights = {term: idf[frequencies[term]] for term in question if term in frequencies}
    question_norm = hypot(*(question[term] * weight for term, weight in weights.items()))

    def distance(terms: Counter[str]) -> float:
        shared = [term for term in weights if term in terms]
        if not shared:
            return 1.0
        product = sum(question[term] * terms[term] * weights[term] ** 2 for term in shared)
        term_weights = map(idf.__getitem__, map(frequencies.__getitem__, terms))
        return 1 - product / (question_norm * hypot(*map(mul, terms.values(), term_weights)))

    return [distance(terms) for terms in paragraphs]


def _count_matches(paragraph: Paragraph, spellings: dict[str, set[str]]) -> tuple[int, int]:
    """Count the question words that a paragraph has in the question's case, and in another case.

    spellings: for each question word in lower case, how the question writes it
    """
    same = other = 0
    for lowered, forms in spellings.items():
        if total := paragraph.lowered.count(lowered):
            counts = [paragraph.spelled.count(form) for form in forms]
            same += sum(map(bool, counts))
            other += total > sum(counts)
    return same, other


def shares_language(example: Example) -> bool:
    """Whether the question is known to be in its documents' language."""
    asked_in = example.question_lang or example.lang
    return bool(example.lang) and is_same_language(example.lang or "", asked_in or "")


def select(
    example: Example,
    ranker: RankerName,
    *,
    keep: int,
    words: int = 400,
    embedder: Embedder | None = None,
) -> Example:
    """Replace an example's contexts by their best `keep` paragraphs, best first.

    `sources` names each paragraph's document and `offsets` says where it starts there. An answer
    that lies within no kept paragraph keeps its text and loses its position.
    """
    if keep < 1:
        raise IsdgError(f"cannot keep {keep} paragraphs. Set `keep` to 1 or more.")
    candidates = Candidates(example, words, embedder)
    kept = [
        (candidates.documents[index], candidates.paragraphs[index])
        for index in candidates.order(ranker)[:keep]
    ] or [(0, Paragraph("", 0, 0, "", example.lang))]
    occurrences = example.occurrences
    if occurrences is not None:
        moved = (_move(gold, kept) for gold in occurrences)
        occurrences = tuple(gold for gold in moved if gold.start is not None)
    return replace(
        example,
        contexts=tuple(paragraph.text for _, paragraph in kept),
        sources=tuple(example.sources[n] if example.sources else str(n) for n, _ in kept),
        offsets=tuple(p.start + (example.offsets[n] if example.offsets else 0) for n, p in kept),
        answers=tuple(_move(gold, kept) for gold in example.answers),
        occurrences=occurrences,
    )


def _move(gold: Gold, kept: Sequence[tuple[int, Paragraph]]) -> Gold:
    for context, (document, paragraph) in enumerate(kept):
        if gold.start is not None and gold.context == document and paragraph.contains(gold):
            return Gold(gold.text, gold.start - paragraph.start, context)
    return Gold(gold.text)
