"""Describe a text's characters. The head cuts between them, as a subtoken can span two words."""

import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

HASHES = 6144
CATEGORIES = ("Lu", "Ll", "Lo", "L", "N", "Pd", "Ps", "Pe", "Pi", "Pf", "P", "S", "")
PLACES = 8

# The head gives each character one of these labels.
CONTINUES, BEGINS_WORD, BEGINS_SENTENCE = range(3)

# A character keeps its marks, and whatever a zero-width joiner ties to it.
_SPACE = r"\s\x1c-\x1f"
_CHARACTER = regex.compile(
    rf"[^{_SPACE}](?:[\p{{M}}\p{{Emoji_Modifier}}\u200c]|\u200d[^{_SPACE}]?)*+"
)


class Characters(NamedTuple):
    """A text's characters, without its white space.

    starts, ends: (characters,) ranges in the text
    subtokens:    (characters,) the subtoken that holds each
    features:     (characters, 4) a hash of it, a hash of it with the one before, its category, and
                  its place: whether it follows a space, begins its subtoken and ends its subtoken
    """

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    subtokens: NDArray[np.int64]
    features: NDArray[np.int64]


def find_characters(text: str, subtoken_starts: NDArray[np.int64]) -> Characters:
    """The text must not be blank."""
    rows = [(*match.span(), *_describe(match[0])) for match in _CHARACTER.finditer(text)]
    starts, ends, codes, categories = np.array(rows, np.int64).T
    subtokens = (np.searchsorted(subtoken_starts, starts, side="right") - 1).clip(min=0)
    spaced = starts != np.append(-1, ends[:-1])
    pairs = codes + 31 * np.where(spaced, 1, np.roll(codes, 1))
    begins = np.diff(subtokens, prepend=-1) > 0
    places = 4 * spaced + 2 * begins + np.roll(begins, -1)
    features = np.stack([codes % HASHES, pairs % HASHES, categories, places], axis=1)
    return Characters(starts, ends, subtokens, features)


@lru_cache(maxsize=1 << 14)
def _describe(character: str) -> tuple[int, int]:
    plain = unicodedata.normalize("NFKC", character)
    code = zlib.crc32(plain.lower().encode(errors="surrogatepass"))
    return code, list(map(unicodedata.category(plain[0]).startswith, CATEGORIES)).index(True)
