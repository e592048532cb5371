"""A page's characters, mended where their places show what is meant, and grouped into runs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_double, c_float, c_void_p, cast, create_string_buffer
from itertools import compress, groupby, product, repeat
from math import atan2, degrees, hypot
from sys import maxunicode
from typing import Any
from unicodedata import normalize

import regex
from pypdfium2 import raw

from isdg.corpora.extraction.formulas import raised
from isdg.corpora.extraction.pdf.characters import CJK, HANGUL, UNKNOWN, guessed, symbols
from isdg.corpora.extraction.pdf.objects import Contents, bare
from isdg.corpora.extraction.pdf.runs import Run, turned
from isdg.corpora.extraction.pdf.unseen import unseen_objects

# The combining form of each accent that TeX prints as a glyph of its own.
_ACCENTS = {one: normalize("NFKD", one)[-1] for one in "´˜¯˘˙¨˚˝¸˛"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c"}
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_SYMBOL_CODES = re.compile("[\uf020-\uf0ff]+")
_LETTER = regex.compile(r"[\p{Ll}\p{Lu}]")
_INK = regex.compile(r"[^\s\p{Mn}]")
# PDFium puts spaces where these scripts only leave a little room, and beside a shifted mark.
_TIGHT = rf"[{CJK}{HANGUL}\p{{Mn}}]"
_DOUBTFUL_SPACE = regex.compile(rf" (?:(?<={_TIGHT} )|(?={_TIGHT}))")
_ATTACHED_LAST_DIGIT = re.compile(r"[0-9](?<=\S.)(?![0-9])")
_BLANK_TO_FILL = re.compile(r" *(?:_{3,}|\.{4,}) *|  +")

_unicode = bare(raw.FPDFText_GetUnicode)
_is_unmapped = bare(raw.FPDFText_HasUnicodeMapError)
_is_generated = bare(raw.FPDFText_IsGenerated)
_owner = bare(raw.FPDFText_GetTextObject, c_void_p)
_matrix = bare(raw.FPDFText_GetMatrix)
_font_size = bare(raw.FPDFText_GetFontSize, c_double)
_origin = bare(raw.FPDFText_GetCharOrigin)
_loose_box = bare(raw.FPDFText_GetLooseCharBox)
_ink_box = bare(raw.FPDFText_GetCharBox)
# PDFium writes its results into these. Only one thread is inside it at a time.
_X, _Y, _BOTTOM, _TOP = ((c_double * 1)() for _ in range(4))
_MATRIX, _RECTANGLE = (c_float * 6)(), (c_float * 4)()


class Page:
    """The characters of an open page, in PDFium's order."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._handle = c_void_p.from_param(cast(contents.text_page.raw, c_void_p).value)
        self._indexes = range(contents.text_page.count_chars())
        self._chars = [
            chr(code) if 0 <= code <= maxunicode else UNKNOWN for code in self._each(_unicode)
        ]
        self._owners = [*self._each(_owner)]  # each character's text object; None skips it
        self._clusters: dict[int, list[int]] = {}  # the further glyphs that an entry spells
        text = "".join(self._chars)
        if unseen := unseen_objects(contents, self._owners, text):
            self._owners = [None if owner in unseen else owner for owner in self._owners]
        self._mend(text)
        self._spell_spans()

    def runs(self) -> Iterator[Run]:
        """Text objects that touch each other on one baseline form a run, up to a space."""
        start = stop = end = 0
        baseline, is_open = 0.0, False
        for owner, group in groupby(self._owners):
            first, end = end, end + len([*group])
            if not owner:
                is_open = False
                continue
            if not (text := "".join(self._chars[first:end])):
                stop = end if stop == first else stop
                continue
            _matrix(self._handle, first, _MATRIX)
            _, slope, _, _, x, y = _MATRIX[:]
            touches = is_open and not slope and abs(x - self._edges(stop - 1, 0)[1]) < 2
            if text.isspace():
                # Spaces have no ink, so some programs print them anywhere, or a line's all at once.
                stop, is_open = end if touches and len(text) == 1 else stop, False
                continue
            if not touches or abs(y - baseline) > 0.1 or text[0] == " ":
                if stop:
                    yield self._run(start, stop)
                start = first
            stop, baseline, is_open = end, y, text[-1] != " "
        if stop:
            yield self._run(start, stop)

    def glyphs(self, run: Run) -> Iterator[Run]:
        """A run for each printed character of `run`."""
        if not run.indexes:  # a check box's sign is no character of the page
            yield run
        for index in run.indexes:
            if text := self._chars[index]:
                if index in self._clusters:
                    left, right, _ = self._extent(index, index, run.angle)
                else:
                    left, right = self._edges(index, run.angle)
                if right > left or text != " ":
                    yield Run(text, left, right, run.baseline, run.size, run.angle)

    def _run(self, start: int, stop: int) -> Run:
        chars, first, last = self._chars, start, stop - 1
        while first < last and not chars[first].strip():
            first += 1
        while first < last and not _INK.search(chars[last]):
            last -= 1
        _matrix(self._handle, first, _MATRIX)
        a, b, c, d, _, _ = _MATRIX[:]
        size = _font_size(self._handle, first)
        angle = 15 * round(degrees(atan2(b * size, a * size)) / 15) % 360  # scans lie askew
        size = abs(size * (a * d - b * c)) / (hypot(a, b) or 1) or 1
        text, is_field = "".join(chars[start:stop]), self._owners[first] in self.contents.fields
        extent = self._extent(first, last, angle)
        return Run(text, *extent, size, angle, range(start, stop), is_field)

    def _extent(self, first: int, last: int, angle: int) -> tuple[float, float, float]:
        """The left end, right end and baseline of the characters from `first` to `last`."""
        if first not in self._clusters and last not in self._clusters:
            left, baseline = self._start(first, angle)
            return left, self._edges(last, angle)[1], baseline
        indexes = {first, last, *self._clusters.get(first, ()), *self._clusters.get(last, ())}
        places = [(*self._edges(one, angle), self._start(one, angle)[1]) for one in indexes]
        baseline = max(places, key=lambda place: place[1] - place[0])[2]
        level = [place for place in places if abs(place[2] - baseline) < 1]  # marks may overhang
        return min(level)[0], max(place[1] for place in level), baseline

    def _start(self, index: int, angle: int) -> tuple[float, float]:
        _origin(self._handle, index, _X, _Y)
        return turned(_X[0], _Y[0], angle)

    def _edges(self, index: int, angle: int) -> tuple[float, float]:
        _loose_box(self._handle, index, _RECTANGLE)
        left, top, right, bottom = _RECTANGLE[:]
        if angle:
            corners = product((left, right), (top, bottom))
            left, _, _, right = sorted(turned(x, y, angle)[0] for x, y in corners)
        return left, right

    def _each(self, function: Any) -> Iterator[Any]:
        return map(function, repeat(self._handle), self._indexes)

    def _font(self, index: int) -> str:
        name = create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self.contents.text_page, index, name, len(name), None)
        return name.value.decode("latin-1")

    def _mend(self, text: str) -> None:
        """Correct single characters. `text` holds them as PDFium gave them."""
        for found in re.finditer("[\x02\xad]", text):  # both stand for a printed hyphen
            self._chars[found.start()] = "-"
        unmapped = defaultdict(list)
        for index in compress(self._indexes, self._each(_is_unmapped)):
            unmapped[self._font(index)].append(index)
        for font, indexes in unmapped.items():
            codes = [text[index] for index in indexes]
            for index, char in zip(indexes, guessed(codes, font), strict=True):
                self._chars[index] = char
        for found in _SYMBOL_CODES.finditer(text):
            self._chars[slice(*found.span())] = symbols(found[0], self._font(found.start()))
        for found in _DOUBTFUL_SPACE.finditer(text):
            self._doubt_space(found.start())
        for found in _ACCENT.finditer(text):
            self._put_on_letter(found.start())
        for found in _ATTACHED_LAST_DIGIT.finditer(text):
            self._raise_superior_digits(found.start())
        for found in _BLANK_TO_FILL.finditer(text if self.contents.fields else ""):
            self._owners[slice(*found.span())] = [None] * len(found[0])

    def _doubt_space(self, index: int) -> None:
        """A space that PDFium guessed is skipped, so that the width of the gap decides."""
        if _is_generated(self._handle, index) > 0:
            self._owners[index] = None

    def _put_on_letter(self, index: int) -> None:
        """An accent that is printed over a letter becomes a part of it."""
        accent = self._run(index, index + 1)
        x, y = turned(accent.middle, accent.baseline + accent.size / 4, -accent.angle)
        under = raw.FPDFText_GetCharIndexAtPos(self.contents.text_page, x, y, accent.size / 10, 0)
        for near in (index + 1, index - 1, under):
            if near not in self._indexes or not _LETTER.fullmatch(self._chars[near]):
                continue
            letter = self._run(near, near + 1)
            rise = abs(accent.baseline - letter.baseline)
            if abs(letter.middle - accent.middle) < accent.size / 6 and rise < accent.size / 2:
                spelled = letter.text.replace("ı", "i") + _ACCENTS.get(accent.text, "")
                self._chars[near], self._owners[index] = normalize("NFC", spelled), None
                self._doubt_space(index - 1)
                self._doubt_space(index + 1)
                return

    def _raise_superior_digits(self, index: int) -> None:
        """A font's own raised digits are set on the baseline, and only their ink is above it."""
        while index >= 0 and self._chars[index].isdecimal():
            _ink_box(self._handle, index, _X, _X, _BOTTOM, _TOP)
            _, baseline = self._start(index, 0)
            if not 0 < _TOP[0] - _BOTTOM[0] < 3 * (_BOTTOM[0] - baseline):
                return
            if self._run(index, index + 1).angle:
                return
            self._chars[index] = raised(self._chars[index])
            index -= 1

    def _spell_spans(self) -> None:
        """The first glyph of each span takes its `ActualText`, and the others take nothing."""
        spans, firsts = self.contents.spans, dict[int, int]()
        for index in compress(self._indexes, map(spans.get, self._owners if spans else ())):
            mark, actual = spans[self._owners[index]]
            first = firsts.setdefault(mark, index)
            self._chars[index] = actual if index == first else ""
            if index != first:
                self._clusters.setdefault(first, []).append(index)
