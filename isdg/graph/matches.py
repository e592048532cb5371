"""Find the words that a question and its context share, in any language."""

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
    """Find the content words whose stem both texts have. returns: (matches,) positions"""
    asked, given = _stems(question), _stems(context)
    shared = set(asked) & set(given) - {""}
    found = np.array([one in shared for one in (*asked, *given)], bool)
    return np.append(question.positions, context.positions)[found]


def _stems(text: Nodes) -> np.ndarray:
    """Return each subtoken's stem, or "" for punctuation and function words: (subtokens,)."""
    stems = np.array([stem(word) for word in text.words], dtype=object)
    stems[_IS_FUNCTION_WORD[text.upos]] = ""
    return stems


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Keep a word's first five letters, so that endings do not count. A number is kept whole.

    Letters are counted after decomposition, so an accent is one and a Korean syllable two or three.
    Turkish dotted and dotless `i` count as the same letter.
    """
    letters = normalize("NFKD", word).casefold().replace("i\u0307", "i").replace("ı", "i")
    if any(map(str.isdigit, letters)):
        return letters
    return letters[:_STEM_LENGTH] if any(map(str.isalpha, letters)) else ""
