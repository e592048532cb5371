"""Which words of a question and of its context are the same, in any language."""

from functools import lru_cache
from unicodedata import normalize

import numpy as np

from isdg.core.schema import UPOS
from isdg.graph.edge_types import Nodes
from isdg.graph.nodes import Ints

_STEM_LENGTH = 5
_FUNCTION_WORDS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
_IS_FUNCTION_WORD = np.array([*(tag in _FUNCTION_WORDS for tag in UPOS), False])


def matching_words(question: Nodes, context: Nodes) -> Ints:
    """The positions, in either text, of content words whose stem the other has: (matches,)."""
    asked, given = _stems(question), _stems(context)
    shared = set(asked) & set(given) - {""}
    found = np.array([one in shared for one in (*asked, *given)], bool)
    return np.append(question.positions, context.positions)[found]


def _stems(text: Nodes) -> np.ndarray:
    """returns: (subtokens,) empty for punctuation and function words"""
    stems = np.array([stem(word) for word in text.words], dtype=object)
    stems[_IS_FUNCTION_WORD[text.upos]] = ""
    return stems


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The first five letters, so that endings do not count. A number counts whole.

    Decomposed, an accent is a letter, and a Korean syllable two or three. Turkish has one `i`.
    """
    letters = normalize("NFKD", word).casefold().replace("i\u0307", "i").replace("ı", "i")
    if any(map(str.isdigit, letters)):
        return letters
    return letters[:_STEM_LENGTH] if any(map(str.isalpha, letters)) else ""
