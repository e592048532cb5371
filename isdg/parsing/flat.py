"""The flat parser cuts any language at Unicode's word and sentence boundaries, without syntax."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from isdg.core.schema import Parse
from isdg.parsing.base import Parser
from isdg.parsing.trees import RELATION_INDEX, UPOS_INDEX, VERSION, bounded

# Line-break class SA holds Thai, Lao, Khmer, Burmese and the Tai scripts.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Yi}\p{Line_Break=SA}"
_SPACE = r"\s\x1c-\x1f"

# With the WORD flag, \B follows the word boundaries of Unicode's annex 29. The first two
# alternatives spare that test, which is slow for plain words and quadratic in a row of flags.
_WORD = regex.compile(
    rf"""
      [A-Za-z0-9]++ (?=[ ?!]|\Z)
    | \p{{Regional_Indicator}}{{2}} (?=\p{{Regional_Indicator}})
    | [{_UNSPACED}] \p{{M}}*
    | [^{_SPACE}] (?: \p{{M}} | \B [^{_SPACE}{_UNSPACED}] )*
    """,
    regex.WORD | regex.VERBOSE,
)

# The same annex's sentence boundaries: a full stop ends none before a digit or a lower-case word.
_SENTENCE_END = regex.compile(
    r"""
      [\p{SB=Sep}\r\n]
    | (?: \p{SB=STerm} | \p{SB=ATerm} (?! \d | [^\p{L}\p{SB=ATerm}\p{SB=STerm}\r\n]*+ \p{Ll} ) )
      \p{SB=Close}*+ \p{SB=Sp}*+ (?! [\p{SB=SContinue}\p{SB=STerm}\p{SB=ATerm}] )
    """,
    regex.VERBOSE,
)


class FlatParser(Parser):
    """Every word is tagged X, and depends as `dep` on the first word of its sentence."""

    _spec = "flat"
    needs_language = False

    def identity(self, lang: str) -> str:
        return f"flat/{VERSION}/regex-{regex.__version__}"

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        return [_parse(text) for text in texts]


def _parse(text: str) -> Parse:
    offsets = array("i")
    forms: list[str] = []
    shared: dict[str, str] = {}  # a form that recurs is held once
    for match in _WORD.finditer(text):
        offsets.extend(match.span())
        forms.append(shared.setdefault(form := match[0], form))
    columns = np.empty((6, len(forms)), dtype=np.int32)
    starts, ends, upos, heads, relations, sentences = columns
    starts[:], ends[:] = offsets[::2], offsets[1::2]
    upos[:] = UPOS_INDEX["X"]
    relations[:] = RELATION_INDEX["dep"]
    for number, (first, last) in enumerate(_sentences(text, offsets[::2], offsets[1::2])):
        sentences[first:last] = number
        heads[first:last] = first
        heads[first], relations[first] = -1, RELATION_INDEX["root"]
    return Parse(tuple(forms), starts, ends, upos, heads, relations, sentences)


def _sentences(text: str, starts: Sequence[int], ends: Sequence[int]) -> list[tuple[int, int]]:
    """Return the sentences as ranges of words. A stop inside a word, as in `U.S`, ends none."""
    cuts = {0, len(starts)}
    for match in _SENTENCE_END.finditer(text):
        following = bisect_left(starts, match.end())
        if following and ends[following - 1] <= match.end():
            cuts.add(following)
    return [part for first, last in pairwise(sorted(cuts)) for part in bounded(first, last)]
