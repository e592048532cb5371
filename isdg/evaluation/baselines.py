"""Heuristics that answer without training (sections 3.5.1 and 3.5.2 of the XQA thesis)."""

import random
import sys
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from statistics import mode
from typing import NamedTuple

from cachetools import LRUCache

from isdg.core.batches import sized_batches
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import Example
from isdg.core.store import text_key
from isdg.core.words.answers import find_answers
from isdg.core.words.splitting import split_words
from isdg.parsing.tagging import Entity, Layer, Tagger, Tags, Word

_NOUNS = ("NOUN", "PROPN")
_BATCH_CHARACTERS = 200_000
_BATCH_QUESTIONS = 1_000
_CACHE_CHARACTERS = 40_000_000


class _Sentence(NamedTuple):
    """A sentence's distinct words in lower case, and the answers that it offers."""

    words: tuple[str, ...]
    entities: tuple[str, ...]
    nouns: tuple[str, ...]


BASELINES = (
    "frequent-entity",
    "random-entity",
    "first-entity",
    "frequent-noun",
    "overlap-entity",
    "overlap-noun",
)


def guess_answers(
    examples: Iterable[Example],
    names: Sequence[str],
    tagger: Tagger,
    *,
    documents: int = 1,
    seed: int = 0,
) -> Iterator[tuple[Example, dict[str, str]]]:
    """Yield each example with each named heuristic's answer from its first `documents` contexts.

    Ties go to what comes first in the text. Without a candidate, the answer is empty.
    """

    def characters(example: Example) -> int:
        return sum(map(len, example.contexts[:documents]))

    tagged = _TaggedTexts(tagger, {"upos" if "noun" in name else "entities" for name in names})
    for lang, run in groupby(examples, key=_language):
        for batch in sized_batches(run, characters, _BATCH_CHARACTERS, most=_BATCH_QUESTIONS):
            texts = [text for example in batch for text in example.contexts[:documents]]
            read = tagged.read(texts, lang)
            for example in batch:
                sentences = [each for text in example.contexts[:documents] for each in read[text]]
                yield example, {name: _guess(name, example, sentences, seed) for name in names}


def _guess(name: str, example: Example, sentences: list[_Sentence], seed: int) -> str:
    rule, kind = name.split("-")
    if rule == "overlap" and sentences:  # only the sentence that is most like the question counts
        lang = example.question_lang or example.lang
        asked = set(_distinct_words(example.question, lang))
        best = max(sentences, key=lambda one: len(asked.intersection(one.words)))
        offered = best.nouns if kind == "noun" else best.entities
        return next((x for x in offered if not find_answers(example.question, [x], lang)), "")
    texts = [text for one in sentences for text in (one.nouns if kind == "noun" else one.entities)]
    if not texts:
        return ""
    if rule == "random":  # a question's draw does not depend on the other questions
        return random.Random(f"{seed}/{example.id!a}").choice(texts)
    return mode(texts) if rule == "frequent" else texts[0]


def _language(example: Example) -> str:
    if example.lang is None:
        raise IsdgError(
            f"question {quoted(example.id)}: the tagger needs its documents' language, "
            "and the file does not say. Give it with --lang, such as `--lang en`."
        )
    return example.lang


class _TaggedTexts:
    """Tags each text once, as long as the text stays in a cache of limited size."""

    def __init__(self, tagger: Tagger, need: Collection[Layer]) -> None:
        self._tagger = tagger
        self._need = need
        self._kept: LRUCache[bytes, tuple[int, list[_Sentence]]] = LRUCache(
            _CACHE_CHARACTERS, getsizeof=lambda entry: entry[0]
        )

    def read(self, texts: list[str], lang: str) -> dict[str, list[_Sentence]]:
        keys = {text: text_key(f"{lang}\n{text}") for text in texts}
        found = {text: self._kept[key][1] for text, key in keys.items() if key in self._kept}
        new = [text for text in keys if text not in found]
        for text, tags in zip(new, self._tagger.tag(new, lang, need=self._need), strict=True):
            found[text] = _sentences(text, tags, lang)
            self._kept[keys[text]] = min(len(text), _CACHE_CHARACTERS), found[text]
        return found


def _sentences(text: str, tags: Tags, lang: str) -> list[_Sentence]:
    starts = [start for start, _ in tags.sentences]
    words = [_distinct_words(text[start:end], lang) for start, end in tags.sentences]
    entities = _by_sentence(text, tags.entities, starts)
    nouns = _by_sentence(text, (word for word in tags.words if word.upos in _NOUNS), starts)
    return list(map(_Sentence, words, entities, nouns))


def _by_sentence(
    text: str, spans: Iterable[Entity | Word], starts: list[int]
) -> list[tuple[str, ...]]:
    """Group the spans' texts by the sentence in which they start."""
    groups: list[list[str]] = [[] for _ in starts]
    for span in spans:
        groups[bisect_right(starts, span.start) - 1].append(sys.intern(text[span.start : span.end]))
    return list(map(tuple, groups))


def _distinct_words(text: str, lang: str | None) -> tuple[str, ...]:
    return tuple({sys.intern(word.lower()) for word in split_words(text, lang)})
