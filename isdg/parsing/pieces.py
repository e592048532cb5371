"""Give a pipeline texts of any length, in batches of short pieces.

A pipeline's memory grows with the text that it is given, and spaCy refuses a million characters.
A piece also ends after a heading, which a pipeline would join to the next sentence.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import TypeVar

import regex

from isdg.core.batches import sized_batches
from isdg.core.words.sentences import heading_ends
from isdg.parsing.base import library_call

T = TypeVar("T")

# A batch is some seconds of work. It bounds memory, and what an interruption can lose.
BATCH_CHARACTERS = 40_000
_PIECE_CHARACTERS = 10_000

# The tokenisers' patterns for addresses and affixes are quadratic in a run without spaces.
# Scripts that are written without spaces have no case (Lo), and do not count as such a run.
_LONG_RUN = regex.compile(r"(?<![^\s\p{Lo}])[^\s\p{Lo}]{1001,}")
_RUN_CHARACTERS = 1_000

# A piece may end at these places, best first. Each pattern is searched backwards.
_CUTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"\n[^\S\n]*\n",  # between paragraphs, where Stanza cuts the text too
        r"""[\p{Ll}\p{Lo}\p{M}\d)]{4}[.!?]["”’»]?\s(?![\s\p{Ll}])|[。！？।؟][”’」』）]?""",
        r"\n",
        r"\s",
        r".(?=\P{M})",
    )
]


def in_pieces(
    texts: Sequence[str], run: Callable[[list[str]], list[T]]
) -> Iterator[Iterable[tuple[int, T]]]:
    """Yield, for each text, the offset of each of its pieces and the piece's result from `run`.

    `run` is called lazily on batches of pieces, none of them blank. So use up one text's results
    before taking the next text's.
    """

    def run_alone(batch: list[str]) -> list[T]:
        with library_call():
            return run(batch)

    spans = [list(_spans(text)) for text in texts]
    pieces = (text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own)
    results = chain.from_iterable(map(run_alone, sized_batches(pieces, len, BATCH_CHARACTERS)))
    for own in spans:
        yield zip((start for start, _ in own), islice(results, len(own)), strict=True)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for first, last in pairwise([0, *heading_ends(text), len(text)]):
        yield from ((first + start, first + end) for start, end in _short_spans(text[first:last]))


def _short_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = start + _PIECE_CHARACTERS
        if run := _LONG_RUN.search(text[start:end]):
            end = start + run.start() + _RUN_CHARACTERS
        elif end < len(text):
            cuts = (cut.search(text, (start + end) // 2, end + 1) for cut in _CUTS)
            end = next((found.end() for found in cuts if found), end)
        if text[start:end].strip():
            yield start, min(end, len(text))
        start = end
