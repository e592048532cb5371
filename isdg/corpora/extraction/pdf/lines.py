"""A page's runs as lines, with their spaces and their raised and lowered text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, repeat
from operator import itemgetter
from typing import NamedTuple

import regex

from isdg.core.words.scripts import is_right_to_left
from isdg.corpora.extraction.formulas import lowered, raised
from isdg.corpora.extraction.pdf import right_to_left
from isdg.corpora.extraction.pdf.characters import CJK, HANGUL, plain
from isdg.corpora.extraction.pdf.objects import Box
from isdg.corpora.extraction.pdf.pages import Page
from isdg.corpora.extraction.pdf.runs import MARKS, Run, arranged, disentangled, turned

_MARGIN = 0.11  # of a page's height
_SMALLER = 0.9  # type below this share of its neighbour's size may be raised or lowered
_LONGEST_SCRIPT = 24
_BULLET = re.compile(r"[•◦▪‣●■⬛◼◾]\s*(?=\S)")
_NUMBER = re.compile(r"[-+−]?[\d,.]*\d ?")
_SIGN_ON_LETTER = regex.compile(r"[\p{M}ำ]")
_CJK, _CJK_OR_HANGUL = re.compile(f"[{CJK}]"), re.compile(f"[{CJK}{HANGUL}]")


class Line(NamedTuple):
    """A line of a page. Lengths are in points, as those of a `Run`.

    has_cells:     wide gaps divide it, as in a table's row
    ends_in_space: the file prints a space after its last word
    """

    text: str
    page: int
    baseline: float
    width: float
    size: float
    has_cells: bool
    has_bullet: bool
    in_margin: bool
    ends_in_space: bool


def page_lines(page: Page, number: int) -> Iterator[Line]:
    """The lines of a page, without those that lie wholly outside it."""
    runs = [*page.runs(), *page.contents.ticks]
    rows = _rows(run for run in runs if not run.is_field)
    for field in (run for run in runs if run.is_field):
        _place(field, rows)
    whole = "".join(run.text for run in runs)
    has_leftward = bool(right_to_left.LETTER.search(whole))
    is_leftward = has_leftward and is_right_to_left(whole)
    unspaced = _CJK_OR_HANGUL if _prints_korean_spaces(whole) else _CJK
    for row in rows:
        main = _main(row)
        is_mixed = has_leftward and any(right_to_left.LETTER.search(run.text) for run in row)
        row = arranged(row, page.glyphs) if is_mixed else [*disentangled(row, page.glyphs)]
        is_level = page.contents.is_recognised or all(run.baseline == main.baseline for run in row)
        pieces = [*_pieces(row, repeat(0) if is_level else _levels(row), unspaced)]
        text = right_to_left.in_reading_order(pieces, is_leftward) if is_mixed else "".join(pieces)
        if line := _line(text, row, main, page.contents.box, number):
            yield line


def _line(spelled: str, row: list[Run], main: Run, box: Box, number: int) -> Line | None:
    """The run `main` gives the line its baseline and size. A line that is not seen is None."""
    along, across = zip(
        *(turned(x, y, main.angle) for x in box[::2] for y in box[1::2]), strict=True
    )
    foot, head = min(across), max(across)
    left, right = min(run.left for run in row), max(run.right for run in row)
    is_inside = foot - main.size < main.baseline < head and right > min(along) and left < max(along)
    if not is_inside or not (text := plain(spelled)):
        return None
    bullet = _BULLET.match(text)
    return Line(
        text=text[bullet.end() if bullet else 0 :],
        page=number,
        baseline=main.baseline,
        width=right - left,
        size=main.size,
        has_cells=any(b.left - a.right > 2.5 * main.size for a, b in pairwise(row)),
        has_bullet=bool(bullet),
        in_margin=min(main.baseline - foot, head - main.baseline) < _MARGIN * (head - foot),
        ends_in_space=spelled[-1:].isspace(),
    )


def _main(row: list[Run]) -> Run:
    """The longest run on the baseline that holds most of the line."""
    letters: dict[float, int] = defaultdict(int)
    for run in row:
        letters[run.baseline] += len(run.text)
    return max(row, key=lambda run: (letters[run.baseline], len(run.text)))


def _prints_korean_spaces(text: str) -> bool:
    """Whether Korean words are parted by printed spaces, so that a mere gap parts none."""
    return 8 * len(re.findall(f"[{HANGUL}] ", text)) > len(re.findall(f"[{HANGUL}]", text))


def _rows(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs of each line, in PDFium's order."""
    rows: list[list[Run]] = []
    base = None
    for run in runs:
        if not base or not _on_one_line(base, run):
            rows.append([])
        if not rows[-1] or (
            base and run.size >= _SMALLER * base.size and not MARKS.match(run.text)
        ):
            base = run
        rows[-1].append(run)
    return rows


def _on_one_line(a: Run, b: Run) -> bool:
    reach = min(0.65 * max(a.size, b.size), 1.3 * min(a.size, b.size))
    return a.angle == b.angle and abs(a.baseline - b.baseline) < reach


def _place(field: Run, rows: list[list[Run]]) -> None:
    """Put a field into the line that it stands on, or else below the nearest line above it."""

    def aside(row: list[Run]) -> float:
        return max(row[0].left - field.right, field.left - row[-1].right, 0)

    if beside := [row for row in rows if _on_one_line(row[0], field)]:
        row = min(beside, key=lambda row: (row[0].left > field.left, aside(row)))
        place = sum(run.left <= field.left for run in row)
        row.insert(place, field._replace(text=f" {field.text} ", baseline=row[0].baseline))
    else:
        above = [
            (row[0].baseline - field.baseline + aside(row), place)
            for place, row in enumerate(rows, 1)
            if row[0].baseline > field.baseline
        ]
        rows.insert(min(above, default=(0, 0))[1], [field._replace(text=f"{field.text} ")])


def _pieces(row: list[Run], levels: Iterable[int], unspaced: re.Pattern[str]) -> Iterator[str]:
    """A line's text: each space, each run, and each stretch of raised or lowered runs as one."""
    before = row[0]
    for level, group in groupby(zip(row, levels, strict=False), key=itemgetter(1)):
        pieces = []
        for run, _ in group:
            if before.text[-1] != " " and _is_spaced(before, run, 0.2 if level else 0.13, unspaced):
                pieces.append(" ")
            pieces.append(run.text)
            before = run
        if level:
            text = "".join(pieces)
            shifted = (raised if level > 0 else lowered)(text.strip())
            pieces = [" "] * text.startswith(" ") + [shifted] + [" "] * text.endswith(" ")
        yield from filter(None, pieces)


def _is_spaced(a: Run, b: Run, least: float, unspaced: re.Pattern[str]) -> bool:
    """Whether the gap between two runs is a space.

    least:    the narrowest space, as a share of the type's size
    unspaced: letters that are set a little apart from digits and Latin letters, with no space meant
    """
    gap = (b.left - a.right) / max(a.size, b.size)
    if gap <= least:
        return b.right < a.left - b.size
    is_tight = unspaced.match(a.text[-1]) or unspaced.match(b.text) or _SIGN_ON_LETTER.match(b.text)
    return gap > 0.5 or not is_tight


def _levels(row: list[Run]) -> Iterator[int]:
    """1 for each run that is raised above its neighbours, -1 if it is lowered, and else 0."""
    base = None
    for index, run in enumerate(row):
        if index and run.left - row[index - 1].right > 0.7 * run.size:
            base = None
        beside = base or _led_by(run, row[index + 1 : index + 5])
        rise = (run.baseline - beside.baseline) / beside.size
        if run.size < _SMALLER * beside.size:
            is_script = abs(rise) > 0.06 and not MARKS.match(run.text)
        else:
            is_script = abs(rise) > 0.2 and bool(_NUMBER.fullmatch(run.text))
        if is_script and len(run.text) <= _LONGEST_SCRIPT:
            yield 1 if rise > 0 else -1
        else:
            base = run if any(map(str.isalnum, run.text)) else base
            yield 0


def _led_by(run: Run, following: list[Run]) -> Run:
    """The larger text just after `run`, as after the mark that opens a footnote; else `run`."""
    for before, other in pairwise([run, *following]):
        if other.left - before.right > run.size:
            break
        if run.size < _SMALLER * other.size:
            return other
    return run
