"""What a Word file's styles give to its paragraphs and runs, and the numbers of its lists."""

import re
from collections import defaultdict

from isdg.corpora.extraction.numerals import numeral
from isdg.corpora.extraction.word.package import (
    Element,
    Properties,
    attribute,
    children,
    is_on,
    number,
)

_LEVELS = 9


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(one, "styleId"): one for one in root.iterfind("{*}style")}
        self._inherited: dict[tuple[str, str], Properties] = {}

    def properties(self, style: str, kind: str) -> Properties:
        """A style's own and inherited properties of one kind: `rPr`, or `numPr` for lists."""
        if (style, kind) not in self._inherited:
            found: Properties = {}
            name, seen = style, set()
            while name in self._styles and name not in seen:
                seen.add(name)
                own = children(self._styles[name])
                found = children((children(own.get("pPr")) | own).get(kind)) | found
                name = attribute(own.get("basedOn"))
            self._inherited[style, kind] = found
        return self._inherited[style, kind]


class Numbering:
    """Counts the numbered paragraphs. Lists that share a definition count on from each other."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._definitions = {
            attribute(one, "abstractNumId"): one for one in root.iterfind("{*}abstractNum")
        }
        self._lists = {attribute(one, "numId"): one for one in root.iterfind("{*}num")}
        self._read: dict[str, tuple[str, dict[int, Properties], dict[int, int]]] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def label(self, paragraph: Properties) -> str:
        """The number that the next paragraph shows, such as `2.1`. A bullet is left out."""
        style = attribute(paragraph.get("pStyle"))
        own = self._styles.properties(style, "numPr") | children(paragraph.get("numPr"))
        if (name := attribute(own.get("numId"))) not in self._lists:
            return ""
        if name not in self._read:
            self._read[name] = self._read_list(name)
        definition, levels, restarts = self._read[name]
        styled = (at for at in levels if style and attribute(levels[at].get("pStyle")) == style)
        depth = number(own.get("ilvl")) if "ilvl" in own else next(styled, 0)
        if depth not in levels:
            return ""
        counts, level = self._counts[definition], levels[depth]
        for above in range(depth):
            counts.setdefault(above, number(levels.get(above, {}).get("start")))
        following = counts[depth] + 1 if depth in counts else number(level.get("start"))
        counts[depth] = restarts.pop(depth, following)
        for below in range(depth + 1, _LEVELS):
            if depth < number(levels.get(below, {}).get("lvlRestart"), default=below):
                counts.pop(below, None)

        def spelled(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            form = "" if is_on(level, "isLgl") else _format(levels.get(at, {}))
            return numeral(counts.get(at, 1), form)

        pattern = "" if _format(level) == "bullet" else attribute(level.get("lvlText"))
        return re.sub("%([1-9])", spelled, pattern)

    def _read_list(self, name: str) -> tuple[str, dict[int, Properties], dict[int, int]]:
        """A list's definition, its levels, and the numbers at which its first items restart."""
        definition = attribute(self._lists[name].find("{*}abstractNumId"))
        if style := attribute(children(self._definitions.get(definition)).get("numStyleLink")):
            shared = attribute(self._styles.properties(style, "numPr").get("numId"))
            definition = attribute(children(self._lists.get(shared)).get("abstractNumId"))
        sources = [self._definitions.get(definition, self._lists[name]), self._lists[name]]
        found = (level for source in sources for level in source.iter("{*}lvl"))
        levels = {number(one, "ilvl"): children(one) for one in found}
        levels = {depth: levels[depth] for depth in range(_LEVELS) if depth in levels}
        restarts = {}
        for start in self._lists[name].iter("{*}startOverride"):
            if (depth := number(start.getparent(), "ilvl")) in levels:
                levels[depth]["start"], restarts[depth] = start, number(start)
        return definition, levels, restarts


def _format(level: Properties) -> str:
    return attribute(level.get("numFmt"))
