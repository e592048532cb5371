"""A line with Arabic or Hebrew in it, from where each character is printed.

PDFium's own order breaks at numbers and vowel marks, and spells some ligatures backwards.
"""

from functools import lru_cache
from unicodedata import normalize

import regex

LETTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}](?<!\p{C})")
_LIGATURE_CODES = (*range(0xFC00, 0xFDF3), *range(0xFEF5, 0xFEFD))
_LIGATURES = {"لله", *(normalize("NFKC", chr(code)) for code in _LIGATURE_CODES)}
_MIRRORED = dict(zip("()[]{}«»", ")(][}{»«", strict=True))
# These match a string of directions: L for a letter from left to right, R for one from right to
# left, 0 for a digit, and any other character for itself. A space parts two numbers.
_TERM = r"(?:[$€£₪]?[L0]+(?:(?<=0)[%°])?(?:(?<=L)[()][L0,]+[()])?)"
_JOINT = r"[.,:/،]|(?<=L)[ .,&'-]+|[ -]+(?=L)"
_RIGHTWARD = regex.compile(rf"{_TERM}(?:(?:{_JOINT}){_TERM})*")
_RIGHTWARD_IN_HEBREW = regex.compile(rf"{_TERM}(?:(?:{_JOINT}|[-+]){_TERM})*")  # 1939-1945
_HEBREW = regex.compile(r"\p{Hebrew}")
_LEFTWARD = regex.compile(r"R(?:[^L]*R)?")
_DIRECTIONS = {"R": LETTER, "L": regex.compile(r"\p{Bidi_Class=L}"), "0": regex.compile(r"\p{N}")}


def ligature(letters: str) -> str:
    """PDFium reverses a ligature that the file spells out, but not one with a code of its own."""
    backwards = letters[::-1]
    is_in_order = letters in _LIGATURES and backwards not in _LIGATURES
    return letters if is_in_order or not LETTER.search(letters) else backwards


def in_reading_order(pieces: list[str], on_leftward_page: bool) -> str:
    """The text of a line, from its glyphs and spaces as they stand from left to right."""
    directions = "".join(map(_direction, pieces))
    letters = regex.sub("[^LR]", "", directions)
    is_mostly = letters.count("R") > letters.count("L")
    signs = on_leftward_page, is_mostly, letters[:1] == "R", letters[-1:] == "R"
    if sum(signs) >= 2:
        return _leftward(pieces, directions)
    for found in reversed([*_LEFTWARD.finditer(directions)]):
        pieces[slice(*found.span())] = [_leftward(pieces[slice(*found.span())], found[0])]
    return "".join(pieces)


@lru_cache(4096)
def _direction(piece: str) -> str:
    return next((sign for sign, kind in _DIRECTIONS.items() if kind.search(piece)), piece[0])


def _leftward(pieces: list[str], directions: str) -> str:
    rightward = _RIGHTWARD_IN_HEBREW if _HEBREW.search("".join(pieces)) else _RIGHTWARD
    for found in rightward.finditer(directions):
        pieces[slice(*found.span())] = pieces[slice(*found.span())][::-1]
    text = "".join(reversed(pieces))
    # Programs differ in whether they store a bracket as it is meant, or as it is seen.
    text = regex.sub(r"(?<!\S)[])}»](?=\S)", lambda one: _MIRRORED[one[0]], text)
    return regex.sub(r"(?<=\S)[[({«](?!\w)", lambda one: _MIRRORED[one[0]], text)
