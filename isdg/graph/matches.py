"""Which words of a question and of its context are the same, in any language."""

from functools import lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from isdg.core.schema import UPOS
from isdg.graph.nodes import Ints

if TYPE_CHECKING:
    from isdg.graph.edge_types import Nodes

_STEM_LENGTH = 5
_FUNCTION_WORDS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
_IS_FUNCTION_WORD = np.array([*(tag in _FUNCTION_WORDS for tag in UPOS), False])


def matching_words(question: "Nodes", context: "Nodes") -> tuple[Ints, Ints]:
    """The positions of each pair of subtokens whose content words share a stem, both (pairs,)."""
    asked, given = _stems(question), _stems(context)
    rows, columns = np.nonzero((asked[:, None] == given) & (given != ""))
    return question.positions[rows], context.positions[columns]


def _stems(text: "Nodes") -> np.ndarray:
    """returns: (subtokens,) empty for punctuation and function words"""
    stems = np.array([stem(word) for word in text.words], dtype=object)
    stems[_IS_FUNCTION_WORD[text.upos]] = ""
    return stems


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The first five letters, so that endings do not count. A number counts whole.

    Decomposed, a Korean syllable is two or three letters.
    """
    letters = normalize("NFKD", word).casefold()
    if any(map(str.isdigit, letters)):
        return letters
    return letters[:_STEM_LENGTH] if any(map(str.isalpha, letters)) else ""
