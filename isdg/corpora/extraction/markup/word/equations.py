"""Word's equations as MathML and HTML."""

from collections.abc import Callable
from html import escape

from isdg.corpora.extraction.markup.word.package import Element, attribute, children, local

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
_PARTS = ("e", "sub", "sup", "num", "den", "deg", "fName", "lim")
_SEPARATORS = {"m": "; ", "mr": " ", "eqArr": "<br>", "oMathPara": "<br>"}

STRUCTURES = frozenset((*_LAYOUTS, *_SEPARATORS, "d"))


def structure_html(element: Element, content: Callable[[Element], str]) -> str:
    """element: one of STRUCTURES; content: gives the HTML of one of its children"""
    name = local(element.tag)
    settings = children(element.find(f"{{*}}{name}Pr"))
    parts = [(local(one.tag), content(one)) for one in element if not local(one.tag).endswith("Pr")]

    def sign(setting: str, default: str) -> str:
        return escape(attribute(settings.get(setting), default=default))

    if name in _LAYOUTS:
        given = dict.fromkeys(_PARTS, "") | dict(parts) | {"sign": sign("chr", "∫")}
        return _LAYOUTS[name].format_map(given)
    inner = _SEPARATORS.get(name, sign("sepChr", "|") or " ").join(html for _, html in parts)
    return sign("begChr", "(") + inner + sign("endChr", ")") if name == "d" else inner
