"""Opens a page, and prepares its objects so that PDFium reads all their text, and reads it once."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ctypes import PYFUNCTYPE, c_float, c_int, c_ulong, c_void_p, cast, create_string_buffer
from itertools import repeat
from math import degrees, prod
from statistics import mode
from typing import Any, NamedTuple

from pypdfium2 import raw

from isdg.corpora.extraction.pdf.characters import UNKNOWN
from isdg.corpora.extraction.pdf.runs import Run

Box = tuple[float, float, float, float]  # left, bottom, right and top

_CONTROL = re.compile("[\x00-\x1f]")
_WRITTEN_ON = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAWING = 50  # more paths than this may be text that was turned into outlines


def bare(function: Any, result: Any = c_int) -> Any:
    """The same C function without the conversion of its arguments, which takes most of a call.

    A handle goes in as a `c_void_p` and comes out as a number.
    """
    return PYFUNCTYPE(result)(cast(function, c_void_p).value or 0)


_page_object = bare(raw.FPDFPage_GetObject, c_void_p)
_form_object = bare(raw.FPDFFormObj_GetObject, c_void_p)
_count_in_form = bare(raw.FPDFFormObj_CountObjects)
_kind = bare(raw.FPDFPageObj_GetType)
_bounds = bare(raw.FPDFPageObj_GetBounds)
_count_marks = bare(raw.FPDFPageObj_CountMarks)
_mark = bare(raw.FPDFPageObj_GetMark, c_void_p)
_mark_value = bare(raw.FPDFPageObjMark_GetParamBlobValue)
_remove_mark = bare(raw.FPDFPageObj_RemoveMark)
render_mode = bare(raw.FPDFTextObj_GetTextRenderMode)
_set_render_mode = bare(raw.FPDFTextObj_SetTextRenderMode)
_set_stroke_width = bare(raw.FPDFPageObj_SetStrokeWidth)
_transform = bare(raw.FPDFPageObj_TransformF)


class Contents(NamedTuple):
    """What an open page holds. An object is known by its address.

    text_page:     PDFium's characters of the page
    is_covered:    pictures cover most of it, as in a scan
    is_recognised: its text is the invisible layer that an OCR program lays over a scan
    fields:        the objects of its form fields and typed comments
    ticks:         its check boxes and radio buttons
    spans:         the mark and `ActualText` of each object whose glyphs the file spells out
    """

    text_page: Any
    box: Box
    has_picture: bool
    is_covered: bool
    is_recognised: bool
    fields: set[int]
    ticks: list[Run]
    spans: dict[int, tuple[int, str]]


@contextmanager
def open_page(document: Any, number: int) -> Iterator[Contents]:
    """Open a page, with its form fields and typed comments made a part of it, in memory only."""
    with closing(document[number]) as page:
        ticks: list[Run] = []
        box, is_written_on = page.get_bbox(), False
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            if raw.FPDFAnnot_GetSubtype(annotation) in _WRITTEN_ON:
                is_written_on = True
                ticks += _take_tick(document.formenv, annotation)
            raw.FPDFPage_CloseAnnot(annotation)
        if not is_written_on or raw.FPDFPage_Flatten(page, 0) != raw.FLATTEN_SUCCESS:
            yield _contents(page, box, ticks, is_flattened=False)
            return
    with closing(document[number]) as page:
        yield _contents(page, box, ticks, is_flattened=True)


def _take_tick(form: Any, annotation: Any) -> Iterator[Run]:
    """Yield the sign for a check box, and hide the box, whose tick may be a glyph or a drawing."""
    is_box = raw.FPDFAnnot_GetFormFieldType(form, annotation) in _BOXES
    if is_box and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        sign = "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
        raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
        raw.FPDFAnnot_SetFlags(annotation, _UNSEEN)
        yield Run(sign, box.left, box.right, (box.bottom + box.top) / 2 - 3, 10, is_field=True)


def _contents(page: Any, box: Box, ticks: list[Run], *, is_flattened: bool) -> Contents:
    """Prepare a page's objects. On a flattened page, the last object holds the fields."""
    top = [*map(_page_object, repeat(page.raw), range(raw.FPDFPage_CountObjects(page)))]
    objects = dict(_with_kinds(top))
    texts = [c_void_p(one) for one, kind in objects.items() if kind == raw.FPDF_PAGEOBJ_TEXT]
    images = [one for one, kind in objects.items() if kind == raw.FPDF_PAGEOBJ_IMAGE]
    middle = texts[len(texts) // 2] if texts else None
    is_recognised = render_mode(middle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    _give_width(texts)
    spans = _take_actual_text(texts)
    return Contents(
        text_page=_upright_text_page(page),
        box=box,
        has_picture=bool(images) or [*objects.values()].count(raw.FPDF_PAGEOBJ_PATH) > _DRAWING,
        is_covered=2 * sum(map(_area, images)) > prod(page.get_size()),
        is_recognised=is_recognised,
        fields={one for one, _ in _with_kinds(top[-1:] if is_flattened else [])},
        ticks=ticks,
        spans=spans,
    )


def _upright_text_page(page: Any) -> Any:
    """Turn the page so that most of its text is upright, since PDFium orders text as displayed."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    samples = range(0, count, count // 15 + 1)
    angles = (degrees(raw.FPDFText_GetCharAngle(text_page, index)) for index in samples)
    rotation = mode([-90 * round(angle / 90) % 360 for angle in angles] or [0])
    if rotation == page.get_rotation():
        return text_page
    page.set_rotation(rotation)
    return page.get_textpage()


def _with_kinds(objects: list[int]) -> Iterator[tuple[int, int]]:
    """Each object and its kind, and likewise those inside a form object."""
    for one in objects:
        yield one, (kind := _kind(handle := c_void_p(one)))
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = map(_form_object, repeat(handle), range(_count_in_form(handle)))
            yield from _with_kinds([*inner])


def _area(address: int) -> float:
    left, bottom, right, top = ((c_float * 1)() for _ in range(4))
    _bounds(c_void_p(address), left, bottom, right, top)
    return float((right[0] - left[0]) * (top[0] - bottom[0]))


def _give_width(texts: list[c_void_p]) -> None:
    """Stroke the text that PDFium would skip for lack of ink: spaces, and glyphs without a font."""
    left, right, height = (c_float * 1)(), (c_float * 1)(), (c_float * 1)()
    identity = (c_float * 6)(1, 0, 0, 1, 0, 0)
    for one in texts:
        _bounds(one, left, height, right, height)
        if right[0] - left[0] < 0.01:
            _set_render_mode(one, raw.FPDF_TEXTRENDERMODE_STROKE)
            _set_stroke_width(one, c_float(0.1))
            _transform(one, identity)  # this makes PDFium measure the object again


def _take_actual_text(texts: list[c_void_p]) -> dict[Any, tuple[int, str]]:
    """Reads and removes the `ActualText` marks: PDFium would repeat and misplace their text."""
    spans = {}
    actual: dict[int, str] = {}
    for one in texts:
        for index in range(_count_marks(one)):
            if (mark := _mark(one, index)) not in actual:
                actual[mark] = _actual_text(c_void_p(mark))
            if actual[mark]:
                spans[one.value] = mark, actual[mark]
                break
    for address, (mark, _) in spans.items():  # only now, since objects share their list of marks
        _remove_mark(c_void_p(address), c_void_p(mark))
    return spans


def _actual_text(mark: c_void_p) -> str:
    length = (c_ulong * 1)()
    if not _mark_value(mark, b"ActualText", None, c_ulong(0), length):
        return ""
    value = create_string_buffer(length[0])
    _mark_value(mark, b"ActualText", value, c_ulong(length[0]), length)
    is_utf16 = value.raw.startswith((BOM_UTF16_BE, BOM_UTF16_LE))
    text = value.raw.decode("utf-16" if is_utf16 else "ascii", "replace")
    return "" if UNKNOWN in text else _CONTROL.sub(" ", text.strip("\0"))  # "": the glyphs are read
