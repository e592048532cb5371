"""Joins a PDF's lines into paragraphs, across columns and pages. No line is left out."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest
from math import inf

from isdg.core.words.scripts import KOREAN_PARTICLES, UNSPACED
from isdg.corpora.extraction.pdf.characters import CJK, HANGUL
from isdg.corpora.extraction.pdf.lines import Line

_NEIGHBOURS = 4
_APART = 1.7  # of its size: the least step between a running head and the body
_ITEM = re.compile(r"(\(?(\d{1,2}|[a-z]|[ivx]+)\)|([a-h]|[ivx]+)\.|[-*➢➤✓✔❖]) ")
_STOP = re.compile(r"[.!?:。！？।؟][\"'”’»“)⁰¹²³⁴-⁹]*$")
_CJK = re.compile(f"[{CJK}]")
_UNSPACED = re.compile(f"[{UNSPACED}{CJK}]")
_HANGUL = re.compile(f"[{HANGUL}]")
_WORD = re.compile(r"\w+(?:[-‐]\w+)*")
_HYPHEN = re.compile("[-‐]")
_BROKEN = re.compile(r"\w[-‐]")
_OPEN_ENDED = re.compile(r"\w[–—/]")
# Only particles with these first syllables are never words of their own.
_PARTICLE = re.compile(f"(?=[은는을를의에으였까입]){KOREAN_PARTICLES}")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie", "och", "og"}


def joined(lines: list[Line], pages: int) -> tuple[str, list[int]]:
    """The text, and where each page starts in it."""
    pieces: list[str] = []
    starts: list[int] = []
    length = 0
    for page, piece in _pieces(lines):
        starts += [length] * (page + 1 - len(starts))
        pieces.append(piece.replace("\xad", ""))
        length += len(pieces[-1])
    text = "".join(pieces).rstrip()
    return text, starts + [len(text)] * (pages - len(starts))


def _pieces(lines: list[Line]) -> Iterator[tuple[int, str]]:
    """Each line's page, and its text with what joins it to the next.

    A running head that would stand inside a sentence waits for the end of the paragraph.
    """
    body, heads = _apart_from_running_heads(lines)
    spelling = _Spelling(body)
    waiting, ran_on = heads[0], False
    for index, (line, following) in enumerate(zip_longest(body, body[1:])):
        if not ran_on:
            yield from map(_alone, waiting)
            waiting = []
        near = body[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        runs_on = following is not None and _runs_on(line, following, near)
        if runs_on and heads[index + 1]:
            runs_on = not _STOP.search(line.text) and (ran_on or following.text[0].islower())
        yield (line.page, spelling.join(line, following)) if runs_on else _alone(line)
        waiting += heads[index + 1]
        ran_on = runs_on
    yield from map(_alone, waiting)


def _alone(line: Line) -> tuple[int, str]:
    return line.page, line.text + "\n\n"


def _apart_from_running_heads(lines: list[Line]) -> tuple[list[Line], list[list[Line]]]:
    """The body's lines, and the running heads that stand before each of them and after the last.

    A running head recurs in the margin, apart from the body, and only its numbers change.
    """
    forms = {
        one: (round(one.baseline), re.sub(r"\d+", "0", one.text)) for one in lines if one.in_margin
    }
    uses = Counter(forms.values())
    body: list[Line] = []
    heads: list[list[Line]] = [[]]
    for _, group in groupby(lines, key=lambda line: line.page):
        page = [*group]
        heights = [one.baseline for one in page if not one.in_margin or uses[forms[one]] < 2]
        foot, top = min(heights, default=inf), max(heights, default=-inf)
        headers = [one for one in page if one.baseline > top + _APART * one.size]
        others = [one for one in page if one not in headers]
        footers = [one for one in others if one.baseline < foot - _APART * one.size]
        inner = [one for one in others if one not in footers]
        heads[-1] += headers
        body += inner
        heads += [[] for _ in inner]
        heads[-1] += footers
    return body, heads


def _runs_on(line: Line, following: Line, near: list[Line]) -> bool:
    """Whether a paragraph goes on in the next line."""
    if _is_drop_capital(line, following):
        return line.text.isupper()
    if line.has_cells or following.has_bullet:
        return False
    alike = [o for o in near if abs(o.size - line.size) <= 0.12 * line.size and not o.has_cells]
    if following not in alike:
        return False
    step = line.baseline - following.baseline
    steps = (a.baseline - b.baseline for a, b in pairwise(alike))
    usual = min((other for other in steps if other > 0.8 * line.size), default=step)
    same_column = line.page == following.page and step > 0
    if same_column and step > min(1.3 * usual, 2.6 * line.size):
        return False
    ended = _STOP.search(line.text) or _ITEM.match(following.text)
    if following.text[0].islower() and not ended:
        return True
    # A line is full if the next word would not have fitted, with an allowance for indents.
    word = 1 if _UNSPACED.match(following.text) else len(following.text.split()[0])
    room = max(other.width for other in alike) - line.width
    needed = following.width * word / len(following.text) + (1 if ended else 4) * line.size
    return room < needed and line.width > 12 * line.size


def _is_drop_capital(line: Line, following: Line) -> bool:
    is_beside = line.page == following.page and line.baseline < following.baseline
    return is_beside and len(line.text) == 1 and line.size > 2 * following.size


def _halves(line: str, following: str) -> tuple[str, str]:
    """The last word of a line, and the first of the next."""
    first = _WORD.match(following)
    return "".join(_WORD.findall(line.rpartition(" ")[2])[-1:]), first[0] if first else ""


class _Spelling:
    """What a document's other words say about a word at the end of a line."""

    def __init__(self, lines: list[Line]) -> None:
        texts = [line.text.lower() for line in lines]
        hyphenated = [_halves(a, b) for a, b in pairwise(texts) if _BROKEN.fullmatch(a[-2:])]
        korean = [_halves(a, b) for a, b in pairwise(texts) if _HANGUL.match(a[-1])]
        words = Counter(_WORD.findall(" ".join(texts)))
        words.subtract(half for pair in hyphenated + korean for half in pair)
        self._words = {part for word in +words for part in (word, *_HYPHEN.split(word))}
        self._sorted = sorted(self._words)
        splits = sum(self._is_spelled_whole(*pair) for pair in hyphenated)
        self._hyphenates = splits > max(2, len(hyphenated) / 4)
        self._wraps_korean = sum(self._begins_word(*pair) for pair in korean) > len(korean) / 5
        self._prints_spaces = sum(line.ends_in_space for line in lines) > len(lines) / 10

    def join(self, line: Line, following: Line) -> str:
        """The text of `line`, with what joins it to the next line of its paragraph."""
        text, after = line.text, following.text
        if _BROKEN.fullmatch(text[-2:]):
            left, right = _halves(text, after)
            if right in _CONJUNCTIONS and not self._is_spelled_whole(left.lower(), right):
                return text + " "  # Ein- und Ausgang
            return text[:-1] if self._is_split(left, right) else text
        if text[-1] == "\xad" or (_CJK.match(text[-1]) and _CJK.match(after)):
            return text
        if line.ends_in_space:
            return text + " "
        if _is_drop_capital(line, following):  # it may be a word of its own, as in `A man`
            return text + " " * ("".join(_halves(text, after)).lower() not in self._words)
        if _HANGUL.match(after) and text[-1].isalnum():
            return text + " " * (not self._is_korean_word(*_halves(text, after)))
        is_unspaced = _UNSPACED.match(text[-1]) and _UNSPACED.match(after)
        is_tight = _CJK.match(text[-1]) or _CJK.match(after) or _OPEN_ENDED.fullmatch(text[-2:])
        return text + " " * (not is_unspaced and not is_tight)

    def _is_korean_word(self, left: str, right: str) -> bool:
        """Whether a line without a final space ends inside a word, as Korean lines may."""
        if self._prints_spaces or self._begins_word(left, right) or _PARTICLE.fullmatch(right):
            return True
        return self._wraps_korean and left not in self._words

    def _is_split(self, left: str, right: str) -> bool:
        """Whether a hyphen only splits a word. It stays unless the document gives evidence.

        Where many line ends are known to split words, halves that are no words are evidence too.
        A short half may be a word by chance, as `in` is in `in-dustry`.
        """
        is_upper = (left + right).isupper()
        starts_anew = not right[:1].islower() and not is_upper
        left, right = left.lower(), right.lower()
        if starts_anew or not (left[-1] + right[:1]).isalpha() or f"{left}-{right}" in self._words:
            return False
        if self._is_spelled_whole(left, right):
            return True
        words = [half for half in (_HYPHEN.split(left)[-1], right) if half in self._words]
        may_be_compound = is_upper or len(words) == 2 or any(len(word) > 3 for word in words)
        return self._hyphenates and right.isalpha() and not may_be_compound

    def _is_spelled_whole(self, left: str, right: str) -> bool:
        """Whether the document has the halves as one word, if only with another ending."""
        left, right = _HYPHEN.split(left)[-1], _HYPHEN.split(right)[0]
        if left + right in self._words:
            return True
        is_compound = {left, right} <= self._words
        return not is_compound and len(left + right) > 5 and self._begins_word(left, right)

    def _begins_word(self, left: str, right: str) -> bool:
        """Whether some word of the document begins with `left` and the start of `right`."""
        start = left + right[: 1 if _HANGUL.match(right) else 4]
        place = bisect_left(self._sorted, start)
        return place < len(self._sorted) and self._sorted[place].startswith(start)
