"""Cut a document into paragraphs of a bounded number of words, losing none of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from isdg.core.schema import Gold
from isdg.core.words.sentences import sentence_spans, trimmed
from isdg.core.words.splitting import iter_word_spans, split_words
from isdg.core.words.terms import index_terms

CACHED_CHARACTERS = 3_000_000
_LINE = re.compile(r"[^\r\n]+")


@dataclass(frozen=True)
class Paragraph:
    text: str
    start: int  # the offset of the text in its document
    start_word: int  # how many of the document's words precede it
    spelled: str  # its words, each between two spaces of its own; far smaller than a list of them
    lang: str | None

    def contains(self, gold: Gold) -> bool:
        """Whether an answer's place in this paragraph's document lies wholly within it."""
        last = self.start + len(self.text) - len(gold.text)
        return gold.start is not None and self.start <= gold.start <= last

    @cached_property
    def lowered(self) -> str:
        return self.spelled.lower()

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(index_terms(self.spelled, self.lang))


class _Piece(NamedTuple):
    start: int
    end: int
    words: list[str]


def _size(paragraphs: tuple[Paragraph, ...]) -> int:
    """Estimate a cache entry's size in characters, with an allowance for its objects."""
    return 100 + sum(100 + len(paragraph.text) for paragraph in paragraphs)


@cached(LRUCache(CACHED_CHARACTERS, getsizeof=_size), lock=Lock())
def split_document(text: str, lang: str | None, words: int) -> tuple[Paragraph, ...]:
    """Merge consecutive lines up to `words` words, and split the lines that are longer."""
    paragraphs = []
    start_word = 0
    for piece in _merge(_lines(text, lang, words), words):
        start, end = trimmed(text, piece.start, piece.end)
        spelled = f" {'  '.join(piece.words)} "
        paragraphs.append(Paragraph(text[start:end], start, start_word, spelled, lang))
        start_word += len(piece.words)
    return tuple(paragraphs)


def _lines(text: str, lang: str | None, limit: int) -> Iterator[_Piece]:
    for line in _LINE.finditer(text):
        # The words of a very long line are never all in memory at once.
        if len(line[0]) > 100 * limit or len(words := split_words(line[0], lang)) > limit:
            for start, end, part in _merge(_sentences(line[0], lang, limit), limit):
                yield _Piece(line.start() + start, line.start() + end, part)
        elif not line[0].isspace():
            yield _Piece(*line.span(), words)


def _sentences(line: str, lang: str | None, limit: int) -> Iterator[_Piece]:
    for start, end in sentence_spans(line, lang):
        words = split_words(line[start:end], lang)
        spans = iter_word_spans(line[start:end], lang) if len(words) > limit else ()
        cuts = [start, *(start + first for first, _ in islice(spans, limit, None, limit)), end]
        for number, (left, right) in enumerate(pairwise(cuts)):
            yield _Piece(left, right, words[number * limit : (number + 1) * limit])


def _merge(pieces: Iterable[_Piece], limit: int) -> Iterator[_Piece]:
    merged = None
    for piece in pieces:
        if merged and len(merged.words) + len(piece.words) <= limit:
            merged.words.extend(piece.words)
            merged = _Piece(merged.start, piece.end, merged.words)
        else:
            if merged:
                yield merged
            merged = piece
    if merged:
        yield merged
