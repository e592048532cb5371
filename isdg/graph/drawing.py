"""Draw a window's graph as SVG, with a row for each sentence and the edges between their roots."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from isdg.core.display import printable
from isdg.core.schema import UD_RELATIONS

Edge = tuple[int, int, str]

MARK = b".cross-sentence { stroke:"
"""Every drawing's style holds these bytes, which tell it from a file of the user's."""

_LEVEL, _GAP, _GUTTER = 22, 12, 130
_CROSSINGS = ("cross-sentence", "cross-type")
_STYLE = """
svg { background: #fff; font: 14px sans-serif; }
text { text-anchor: middle; fill: #1c2430; }
path { fill: none; stroke: #5a6573; }
rect { fill: #eef2f8; }
.root rect { fill: #c9d8ee; }
.tag, .relation { font-size: 11px; fill: #5a6573; }
.relation { paint-order: stroke; stroke: #fff; stroke-width: 5px; }
.arrow { fill: #5a6573; stroke: none; }
.stem { stroke: #b4bcc8; stroke-dasharray: 2 3; }
.cross-sentence { stroke: #2b5ea7; stroke-width: 2; }
.cross-type { stroke: #d1742f; stroke-width: 2; stroke-dasharray: 6 4; }
.legend { text-anchor: start; font-size: 12px; }
"""


class _Word(NamedTuple):
    """A word's subtokens, drawn as one box."""

    first: int
    label: str
    tag: str
    left: float
    width: float

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


def draw_graph(
    tokens: Sequence[str], tags: Sequence[str], sentences: Sequence[int], edges: Sequence[Edge]
) -> str:
    """Special tokens, `self` edges and reverse edges are left out.

    tokens, tags, sentences: one for each node; the sentence of a special token is -1
    """
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg")
    SubElement(svg, "style").text = _STYLE
    for left, name in zip((20, 180), _CROSSINGS, strict=True):
        _add(svg, "path", name, d=f"M{left},18 h36")
        _add(svg, "text", "legend", name, x=left + 44, y=22)

    continues = {i for i, j, name in edges if name == "subtoken" and j < i}
    roots = {i for i, _, name in edges if name in _CROSSINGS}
    stems: dict[int, float] = {}
    bottom, right = 30.0, 340.0
    for sentence, nodes in groupby(range(len(tokens)), key=sentences.__getitem__):
        if sentence < 0:
            continue
        words = {word.first: word for word in _words(list(nodes), tokens, tags, continues)}
        arcs = [edge for edge in edges if edge[2] in UD_RELATIONS and {*edge[:2]} <= words.keys()]
        top = _draw_tree(svg, words, arcs, roots, bottom)
        bottom = top + 56
        for first in sorted(roots & words.keys()):
            x = words[first].middle
            _add(svg, "path", "stem", d=f"M{x:g},{top + 42:g} V{bottom:g} H{_GUTTER}")
            stems[first] = bottom
        right = max(right, *(word.left + word.width + _GAP for word in words.values()))

    for i, j, name in edges:
        if name in _CROSSINGS and i < j and {i, j} <= stems.keys():
            x = _GUTTER - 160 * ((stems[j] - stems[i]) / bottom) ** 0.7
            a, b = stems[i], stems[j]
            _add(svg, "path", name, d=f"M{_GUTTER},{a:g} C{x:g},{a:g} {x:g},{b:g} {_GUTTER},{b:g}")
    svg.attrib.update(width=f"{right:g}", height=f"{bottom + 16:g}")
    svg.set("viewBox", f"0 0 {right:g} {bottom + 16:g}")
    return tostring(svg, encoding="unicode") + "\n"


def _words(
    nodes: Sequence[int], tokens: Sequence[str], tags: Sequence[str], continues: set[int]
) -> Iterator[_Word]:
    firsts = [node for node in nodes if node not in continues]
    left = float(_GUTTER + _GAP)
    for first, stop in zip(firsts, [*firsts[1:], nodes[-1] + 1], strict=False):
        label = " ".join(printable(token) for token in tokens[first:stop])
        letters = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in label)
        word = _Word(first, label, tags[first], left, max(8.4 * letters + 14, 52))
        left += word.width + _GAP
        yield word


def _draw_tree(
    svg: Element, words: dict[int, _Word], arcs: Sequence[Edge], roots: set[int], above: float
) -> float:
    """Draw one sentence below `above`, and return the top of its boxes."""
    levels: dict[Edge, int] = {}
    for arc in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        low, high = sorted(arc[:2])
        beneath = (n for (i, j, _), n in levels.items() if min(i, j) < high and max(i, j) > low)
        levels[arc] = max(beneath, default=0) + 1
    top = above + 20 + _LEVEL * max(levels.values(), default=0)

    for (dependent, head, name), level in levels.items():
        end, y = words[dependent].middle, top - _LEVEL * level
        start = words[head].middle + (1 if dependent > head else -1) * (4 + 12 / level)
        _add(svg, "path", "arc", d=f"M{start:g},{top:g} V{y:g} H{end:g} V{top - 6:g}")
        _add(svg, "path", "arrow", d=f"M{end:g},{top:g} l-3.5,-7 h7 z")
        _add(svg, "text", "relation", name, x=(start + end) / 2, y=y + 3)
    for word in words.values():
        box = _add(svg, "g", "root" if word.first in roots else "word")
        _add(box, "rect", "box", x=word.left, y=top, width=word.width, height=42, rx=5)
        _add(box, "text", "token", word.label, x=word.middle, y=top + 19)
        _add(box, "text", "tag", word.tag, x=word.middle, y=top + 35)
    return top


def _add(parent: Element, tag: str, kind: str, text: str = "", **values: str | float) -> Element:
    shown = {name: one if isinstance(one, str) else f"{one:g}" for name, one in values.items()}
    element = SubElement(parent, tag, {"class": kind, **shown})
    element.text = text or None
    return element
