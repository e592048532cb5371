"""Finds the text of a page that nobody sees: it has no ink, and the paper around it is blank."""

from collections import defaultdict
from collections.abc import Sequence
from ctypes import c_uint, c_void_p
from typing import Any

from pypdfium2 import raw

from isdg.corpora.extraction.pdf.objects import Contents, bare, render_mode

_LONGEST_SIDE = 1000  # of the rendered page, in pixels

_fill_colour = bare(raw.FPDFPageObj_GetFillColor)
_RED, _GREEN, _BLUE, _ALPHA = ((c_uint * 1)() for _ in range(4))


def unseen_objects(contents: Contents, owners: Sequence[int | None], text: str) -> set[int]:
    """Render the page if any text may lack ink, since only that shows what lies behind it.

    owners: the text object of each character of `text`
    """
    is_scan = contents.is_recognised and contents.is_covered  # OCR may misplace its words
    suspects = set() if is_scan else {one for one in set(owners) if one and _may_lack_ink(one)}
    boxes = defaultdict(list)
    for index, owner in enumerate(owners if suspects else ()):
        if owner in suspects and not text[index].isspace():
            boxes[owner].append(contents.text_page.get_charbox(index, loose=True))
    if not boxes:
        return set()
    page = contents.text_page.page
    bitmap = page.render(scale=_LONGEST_SIDE / max(page.get_size()), grayscale=True)
    return {owner for owner, own in boxes.items() if _is_blank(bitmap, page, own)}


def _may_lack_ink(address: int) -> bool:
    """Whether a text object is invisible, transparent or white. PDFium calls a gradient white."""
    if (mode := render_mode(handle := c_void_p(address))) != raw.FPDF_TEXTRENDERMODE_FILL:
        return bool(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    is_known = _fill_colour(handle, _RED, _GREEN, _BLUE, _ALPHA)
    return bool(is_known) and (not _ALPHA[0] or _RED[0] == _GREEN[0] == _BLUE[0] == 255)


def _is_blank(bitmap: Any, page: Any, boxes: list[tuple[float, ...]]) -> bool:
    """Whether the rendered page is white throughout the rectangle around the boxes."""
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    to_pixel = bitmap.get_posconv(page).to_bitmap
    sides = zip(to_pixel(min(lefts), min(bottoms)), to_pixel(max(rights), max(tops)), strict=True)
    columns, rows = (slice(max(min(ends), 0), max(*ends, 0) + 1) for ends in sides)
    return bool((bitmap.to_numpy()[rows, columns] == 255).all())
