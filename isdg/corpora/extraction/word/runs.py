"""The text within a Word paragraph as HTML, with tracked changes accepted.

An element that is not known here gives the text within it, so nothing is lost with it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape

from isdg.corpora.extraction.formulas import symbol_font
from isdg.corpora.extraction.word.package import (
    Element,
    Properties,
    attribute,
    children,
    is_on,
    local,
    number,
)
from isdg.corpora.extraction.word.styles import Styles

_UNSEEN = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}
_UNSEEN_RUNS = ("vanish", "strike", "dstrike")
_SIGNS = {
    **dict.fromkeys(("br", "cr"), "<br>"),
    **dict.fromkeys(("tab", "ptab", "inline", "imagedata"), " "),  # the last two are pictures
    "noBreakHyphen": "\u2011",
}
_NOTE_MARKS = {"footnoteReference", "endnoteReference", "footnoteRef", "endnoteRef"}
_SHIFTS = {"superscript": "sup", "subscript": "sub"}
_LEAST_SHIFT = 4  # in half points: text that is moved less is only being aligned
_DEEPEST_FIELD = 20  # Word nests fields no deeper
# Older versions of Word write ruby as a field, whose code ends with the annotated text.
_RUBY_FIELD = re.compile(r"\s*EQ\b.{,200}\\s\\up[^)]{,200}\)[,;](.*)\)\s*")

# The structures of equations either lay out parts with names, or list any number of parts.
_SUB, _SUP = "<sub>{sub}</sub>", "<sup>{sup}</sup>"
_LAYOUTS = {
    "sSup": "{e}" + _SUP,
    "sSub": "{e}" + _SUB,
    "sSubSup": "{e}" + _SUB + _SUP,
    "sPre": " " + _SUB + _SUP + "{e}",
    "nary": "{sign}" + _SUB + _SUP + " {e}",
    "f": "<mfrac><mrow>{num}</mrow><mrow>{den}</mrow></mfrac>",
    "rad": "<sup>{deg}</sup><msqrt>{e}</msqrt>",
    "func": "{fName} {e}",
    "limLow": "{e}<sub>{lim}</sub> ",
    "limUpp": "{e}<sup>{lim}</sup> ",
}
_SEPARATORS = {"m": "; ", "mr": " ", "eqArr": "<br>", "oMathPara": "<br>", "d": "|"}


@dataclass
class _Field:
    """A field that has begun at `start`. Its code comes first, and then its result."""

    start: Element
    code: str = ""
    has_result: bool = False


class Runs:
    """Reads one paragraph.

    style: the run properties of the paragraph's style
    note_mark: gives the mark that an element of `_NOTE_MARKS` shows
    """

    def __init__(
        self, styles: Styles, style: Properties, note_mark: Callable[[Element], str]
    ) -> None:
        self._styles, self._style, self._note_mark = styles, style, note_mark
        self._baseline: int | None = None
        self._fields: list[_Field] = []
        self.boxes: list[Element] = []  # the paragraph's text boxes and diagrams

    def paragraph_html(self, paragraph: Element) -> str:
        """Raised runs are joined, since Word cuts them anywhere. A comma parts two notes' marks."""
        html = re.sub(r"</(su[bp])><\1>", "", self._html(paragraph))
        return html.replace("</a><a>", ",")

    def _html(self, element: Element, font: str = "") -> str:
        name = local(element.tag)
        if name == "r":
            return self._run(element)
        if name == "t":
            return escape((element.text or "").translate(symbol_font(font)))
        if name in _UNSEEN:
            return ""
        if name in _LAYOUTS or name in _SEPARATORS:
            return self._equation(element)
        if name in _NOTE_MARKS:
            mark = self._note_mark(element)
            return mark and f"<sup><a>{mark}</a></sup>"
        if name in ("txbxContent", "relIds"):
            self.boxes.append(element)
            return ""
        if name == "sym":
            code = chr(int(attribute(element, "char", "FFFD"), 16))
            return escape(code.translate(symbol_font(attribute(element, "font"))))
        inner = [self._html(child, font) for child in shown_children(element)]
        return _SIGNS.get(name, "") + "".join(inner)

    def _equation(self, element: Element) -> str:
        name = local(element.tag)
        settings = children(element.find(f"{{*}}{name}Pr"))
        parts = [
            (local(one.tag), self._html(one)) for one in element if local(one.tag)[-2:] != "Pr"
        ]

        def sign(setting: str, default: str) -> str:
            return escape(attribute(settings.get(setting), default=default))

        if name in _LAYOUTS:
            return _LAYOUTS[name].format_map(defaultdict(str, parts, sign=sign("chr", "∫")))
        if name != "d":
            return _SEPARATORS[name].join(html for _, html in parts)
        inner = (sign("sepChr", _SEPARATORS[name]) or " ").join(html for _, html in parts)
        return sign("begChr", "(") + inner + sign("endChr", ")")

    def _run(self, run: Element) -> str:
        own = children(run.find("{*}rPr"))
        styled = self._styles.properties(attribute(own.get("rStyle")), "rPr")
        properties = self._style | styled | own
        is_seen = not any(is_on(properties, name) for name in _UNSEEN_RUNS)
        font = attribute(properties.get("rFonts"), "ascii")
        html = ""
        for child in run:
            if local(child.tag) in ("fldChar", "instrText"):
                html += self._field(child) * is_seen
            elif is_seen and all(field.has_result for field in self._fields[-_DEEPEST_FIELD:]):
                html += self._html(child, font)
        shift = html and not html.startswith("<sup") and self._shift(properties)
        return f"<{shift}>{html}</{shift}>" if shift else html

    def _shift(self, properties: Properties) -> str | None:
        """`sup` or `sub` for a run that stands above or below the paragraph's first."""
        if shift := _SHIFTS.get(attribute(properties.get("vertAlign"))):
            self._baseline = self._baseline or 0
            return shift
        position = number(properties.get("position"))
        if self._baseline is None:
            self._baseline = position
        if not position or abs(position - self._baseline) < _LEAST_SHIFT:
            return None
        return "sup" if position > self._baseline else "sub"

    def _field(self, element: Element) -> str:
        """Follow a field's parts. A field that stores no result shows its value when it ends."""
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._fields.append(_Field(element))
        elif self._fields and kind == "end":
            return escape(_value(self._fields.pop()))
        elif self._fields:
            self._fields[-1].code += element.text or ""
            self._fields[-1].has_result |= kind == "separate"
        return ""


def shown_children(element: Element) -> Iterator[Element]:
    """An element's children. If they are alternatives, only the last and plainest is given."""
    return iter(element[-1:] if local(element.tag) == "AlternateContent" else element)


def _value(field: _Field) -> str:
    form = children(field.start.find("{*}ffData"))
    if box := children(form.get("checkBox")):
        return "☒" if is_on(box, "checked" if "checked" in box else "default") else "☐"
    if menu := children(form.get("ddList")):
        entries = dict(enumerate(form["ddList"].iterfind("{*}listEntry")))
        return attribute(entries.get(number(menu.get("result", menu.get("default")))))
    ruby = _RUBY_FIELD.fullmatch(field.code)
    return ruby[1] if ruby else ""
