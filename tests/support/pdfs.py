"""PDF files, written by hand so that a test decides each glyph and its place.

The type is Courier, so every glyph is `WIDTH` of its size wide. A character that Courier lacks is
drawn as some other letter, and the font's table says what it means.
"""

import re
from typing import NamedTuple

WIDTH = 0.6
_SPARE = bytes(range(0xC0, 0xE0)) + b"@#^~|\\{}_QXZJK"
_BY_NAME = (
    "/Subtype/Type0/BaseFont/{0}/Encoding/{1}/DescendantFonts[<</Type/Font/Subtype/CIDFontType2"
    "/BaseFont/{0}/CIDSystemInfo<</Registry(Adobe)/Ordering({2})/Supplement 0>>/DW 1000"
    "/FontDescriptor<</Type/FontDescriptor/FontName/{0}/Flags 4>>>>]"
)
# Neither of these is embedded. The first takes Unicode's codes, and the second's mean nothing.
_TWO_BYTE_FONTS = {
    "Chinese": _BY_NAME.format("NoSuchSong", "UniGB-UCS2-H", "GB1"),
    "Meaningless": _BY_NAME.format("NoSuchSans", "Identity-H", "Identity"),
}
_PAINTS = (
    "/ExtGState<</Clear<</ca 0>>>>/Pattern<</Gradient<</PatternType 2/Shading<</ShadingType 2"
    "/ColorSpace/DeviceGray/Coords[0 0 595 0]/Function<</FunctionType 2/Domain[0 1]/N 1>>>>>>>>"
)


class Text(NamedTuple):
    """One text object.

    glyphs: a string, or a list in which a number moves on by so many glyphs
    font:   Courier, Chinese, Meaningless, or any name, which is then drawn as Courier
    """

    glyphs: str | list
    x: float = 72
    y: float = 600
    size: float = 10
    font: str = "Courier"


class Field(NamedTuple):
    """A filled field of a form, saved without a drawing of it. options: more of its dictionary"""

    value: str
    x: float
    y: float
    options: str = ""


class Tick(Field):
    """A check box, whose value is `Yes` or `Off`."""


def lines(*texts, y=600, size=10):
    return [Text(text, y=y - 1.3 * size * row, size=size) for row, text in enumerate(texts)]


def line(*pieces, x=72, y=600):
    """Pieces side by side in 10 points. One that starts with `^` is raised, with `_` lowered."""
    texts = []
    for piece in pieces:
        rise = {"^": 3.5, "_": -1.5}.get(piece[0], 0)
        texts.append(text := Text(piece[bool(rise) :], x, y + rise, 7 if rise else 10))
        x += len(text.glyphs) * text.size * WIDTH
    return texts


def spelled_as(actual, *texts):
    """Text objects in a span that says what they mean, as browsers print Indic scripts."""
    return [f"/Span<</ActualText<{actual.encode('utf-16').hex()}>>>BDC", *texts, "EMC"]


def pdf_file(*pages, means=None, rotate=0):
    """The bytes of an A4 file. A page is a list of `Text`s, `Field`s and raw operators.

    means: what the font's table says of a glyph, where that is not the glyph's own character
    """
    items = [item for page in pages for item in page]
    texts = [item for item in items if isinstance(item, Text)]
    codes = _codes([text for text in texts if text.font not in _TWO_BYTE_FONTS])
    objects = ["", "", _stream(_table(codes, means or {}))]

    def add(entries):
        objects.append(entries)
        return f"{len(objects)} 0 R"

    fonts = "".join(
        f"/{name} {add(_font(name))}" for name in sorted({"Courier", *(one.font for one in texts)})
    )
    kids, fields = [], []
    for page in pages:
        widgets = [add(_widget(one, len(objects))) for one in page if isinstance(one, Field)]
        content = add(_stream("\n".join(_drawn(item, codes) for item in page)))
        fields += widgets
        kids.append(
            add(
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Rotate {rotate}"
                f"/Contents {content}/Resources<</Font<<{fonts}>>{_PAINTS}>>"
                f"/Annots[{' '.join(widgets)}]>>"
            )
        )
    form = f"/AcroForm<</Fields[{' '.join(fields)}]/NeedAppearances true>>" if fields else ""
    objects[0] = f"<</Type/Catalog/Pages 2 0 R{form}>>"
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>"
    body = "".join(f"{number} 0 obj {one} endobj\n" for number, one in enumerate(objects, 1))
    return _with_index(f"%PDF-1.7\n{body}").encode("ascii")


def _codes(texts):
    glyphs = sorted({one for text in texts for one in text.glyphs if isinstance(one, str)})
    known = {one: ord(one) for one in glyphs if len(one) == 1 and ord(one) < 0x100}
    spare = (code for code in _SPARE if code not in known.values())
    return {one: known.get(one) or next(spare) for one in glyphs}


def _table(codes, means):
    pairs = "".join(
        f"<{code:02x}> <{means.get(glyph, glyph).encode('utf-16-be').hex()}>\n"
        for glyph, code in codes.items()
    )
    return f"begincmap\n{len(codes)} beginbfchar\n{pairs}endbfchar\nendcmap"


def _font(name):
    entries = _TWO_BYTE_FONTS.get(name) or (
        f"/Subtype/TrueType/BaseFont/{name}/Encoding/WinAnsiEncoding/ToUnicode 3 0 R"
        f"/FirstChar 0/LastChar 255/Widths[{'600 ' * 256}]"
    )
    return f"<</Type/Font{entries}>>"


def _drawn(item, codes):
    if not isinstance(item, Text):
        return item if isinstance(item, str) else ""

    def shown(glyph):
        if not isinstance(glyph, str):
            return f" {-1000 * WIDTH * glyph} "
        return f"<{ord(glyph):04x}>" if item.font in _TWO_BYTE_FONTS else f"<{codes[glyph]:02x}>"

    glyphs = "".join(map(shown, item.glyphs)).replace("><", "")
    return f"BT /{item.font} {item.size} Tf {item.x:.2f} {item.y:.2f} Td [{glyphs}] TJ ET"


def _widget(field, number):
    if isinstance(field, Tick):  # any stream will do for its drawing
        kind = f"/FT/Btn/V/{field.value}/AS/{field.value}/AP<</N<</Yes 3 0 R>>>>"
    else:
        kind = f"/FT/Tx/V({field.value})"
    box = f"{field.x} {field.y - 4} {field.x + 70} {field.y + 10}"
    return (
        f"<</Type/Annot/Subtype/Widget{kind}/T(f{number})/Rect[{box}]"
        f"/DA(/Helv 10 Tf 0 g){field.options}>>"
    )


def _stream(content):
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"


def _with_index(body):
    starts = [found.start() for found in re.finditer(r"(?m)^\d+ 0 obj", body)]
    rows = "".join(f"{start:010} 00000 n \n" for start in starts)
    size = len(starts) + 1
    return (
        f"{body}xref\n0 {size}\n0000000000 65535 f \n{rows}"
        f"trailer <</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    )
