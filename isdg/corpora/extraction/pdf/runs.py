"""Runs of text on one baseline, and their order where PDFium's order cannot be trusted."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, pairwise
from math import cos, inf, radians, sin
from operator import attrgetter
from typing import NamedTuple

import regex

from isdg.corpora.extraction.pdf.right_to_left import ligature

MARKS = regex.compile(r"\p{Mn}+")
_SIGN = regex.compile(r"\p{M}")
_middle = attrgetter("middle")


class Run(NamedTuple):
    """A piece of text on one baseline. Lengths are in points, with the text turned upright.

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


Glyphs = Callable[[Run], Iterable[Run]]


def arranged(runs: list[Run], glyphs_of: Glyphs) -> list[Run]:
    """The glyphs of one line's runs from left to right, each with its marks."""
    glyphs: list[Run] = []
    marks: list[Run] = []
    characters = chain.from_iterable(map(glyphs_of, runs))
    for _, group in groupby(characters, key=attrgetter("left", "right", "baseline")):
        glyph, *others = group
        if others:
            glyph = glyph._replace(text=ligature(glyph.text + "".join(one.text for one in others)))
        (marks if MARKS.fullmatch(glyph.text) else glyphs).append(glyph)
    letters = sorted((one for one in glyphs if one.text != " "), key=_middle)
    if not letters:
        return runs
    for mark in marks:
        place = _nearest(letters, mark)
        letters[place] = letters[place]._replace(text=letters[place].text + mark.text)
    spaces = (one for one in glyphs if one.text == " ")
    between = [one for one in spaces if _distance(letters[_nearest(letters, one)], one) > 0]
    return sorted(letters + between, key=_middle)


def disentangled(runs: list[Run], glyphs_of: Glyphs) -> Iterator[Run]:
    """One line's runs, cut into glyphs where a second font prints into the gaps of the first."""
    groups: list[list[Run]] = []
    reach = -inf
    for run in runs:
        if run.is_field or run.left >= reach - run.size / 3:
            groups.append([])
        groups[-1].append(run)
        reach = -inf if run.is_field else max(reach, run.right)
    for group in groups:
        glyphs = arranged(group, glyphs_of) if len(group) > 1 else None
        yield from glyphs if glyphs and not _is_overprinted(glyphs) else group


def _is_overprinted(glyphs: list[Run]) -> bool:
    """Whether some glyphs lie on others. Only vowel signs may reach over their neighbours."""
    inked = (one for one in glyphs if one.text != " " and not _SIGN.search(one.text))
    return any(
        a.right - b.left > 0.4 * min(a.right - a.left, b.right - b.left) for a, b in pairwise(inked)
    )


def _nearest(letters: list[Run], glyph: Run) -> int:
    after = bisect(letters, glyph.middle, key=_middle)
    places = max(after - 1, 0), min(after, len(letters) - 1)
    return min(places, key=lambda place: _distance(letters[place], glyph))


def _distance(letter: Run, glyph: Run) -> float:
    """How far the middle of `glyph` is from `letter`. It is negative within the letter."""
    return max(letter.left - glyph.middle, glyph.middle - letter.right)
