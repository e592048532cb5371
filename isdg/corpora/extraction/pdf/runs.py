"""A run is a piece of text on one baseline."""

from math import cos, radians, sin
from typing import NamedTuple

import regex

from isdg.core.words.scripts import HAN, HIRAGANA, KATAKANA

CJK = f"{HAN}{HIRAGANA}{KATAKANA}\u2e80-\u2fdf\u3001-\u303f\u30fb\uff01-\uff65"
HANGUL = "가-힣"
MARKS = regex.compile(r"\p{Mn}+")


class Run(NamedTuple):
    """Lengths are in points, on the page as turned so that the text is upright.

    size:     the size of its type
    angle:    the direction of its baseline, in degrees
    indexes:  where PDFium has its characters
    is_field: it was typed into a form field or a comment
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int = 0
    indexes: range = range(0)
    is_field: bool = False

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """A point of the page, along and across a baseline of that direction."""
    if not angle:
        return x, y
    cosine, sine = cos(radians(angle)), sin(radians(angle))
    return x * cosine + y * sine, y * cosine - x * sine
