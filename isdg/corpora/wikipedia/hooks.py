"""Turn the facts ("hooks") in the wikitext of a "Did you know" archive into cloze questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import mwparserfromhell
import regex
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from isdg.core.words.scripts import QUERY

_CELLS = {"td", "li", "dd"}
_BLOCKS = _CELLS | {"table", "tr", "ul", "ol", "div", "center", "p", "onlyinclude", "noinclude"}
_SILENT_TAGS = {"ref", "gallery", "imagemap", "li", "dd"}
_NOT_HOOKS = regex.compile(r"(?i)image|caption|alt$|bild|date$|datum")
_FILE = regex.compile(r"(?i)[^:]+:.+\.(?:jpe?g|png|gif|svg|tiff?|web[mp]|og[gva]|pdf|wav|mp3)")
_PREFIXED = regex.compile(r":|\p{L}+:\S")
_QUOTES = regex.compile(r"('{2,})")
_TRAIL = regex.compile(r"\p{Ll}*")
_DOTS = r"(?:\.\.\.|…)"
_OPENING = regex.compile(rf"^(?:{_DOTS}+\s*(?:(?:that|dass|daß|que|że|что|що)\s+)?)")
_PICTURE = regex.compile(
    r"\s*\((?:[^()<]*\b(?:pictured|illustrated|shown|depicted|abgebildet|Bild|na zdjęciu|на илл\.)"
    r"|image|photo|imagem|Foto)\)"
)
_CONSTANTS = {"'": "'", "`": "'", "'s": "'s", "`s": "'s", "-?": "?", "nbsp": " ", "ndash": "–"}
_WRAPPERS = {"nowrap", "nobr", "small", "lang", "transl"}  # they show their last argument
_RANGES = {"-", "–", "to", "and", "or", "by", "x"}


@dataclass(frozen=True, slots=True)
class Cloze:
    """A hook with `QUERY` in the place of the link to `title`, whose text was `label`."""

    question: str
    title: str
    label: str


@dataclass(slots=True)
class _Piece:
    text: str
    bold: bool = False
    title: str | None = None


def read_hooks(wikitext: str) -> Iterator[Cloze | str]:
    """Yield a question for each article that a hook presents, or the reason why there is none."""
    # Apostrophes stay text, since one unclosed bold mark would otherwise swallow later lines.
    for line, framed in _lines(mwparserfromhell.parse(wikitext, skip_style_tags=True), False):
        hook = _Hook(line)
        text = "".join(piece.text for piece in hook.pieces).strip()
        if regex.match(_DOTS, text) or (framed and any(piece.title for piece in hook.pieces)):
            yield from ["unknown-template"] if hook.unreadable else _clozes(hook.pieces)


def tidy_question(text: str) -> str:
    """Remove the opening "... that", a pointer to the picture, and soft hyphens."""
    return _PICTURE.sub("", _OPENING.sub("", " ".join(text.replace("\xad", "").split())))


def _lines(code: Wikicode, framed: bool) -> Iterator[tuple[list[Node], bool]]:
    """Yield each line, and whether it is in a list, a table cell or a lone template."""
    lines: list[list[Node]] = [[]]
    for node in code.nodes:
        if isinstance(node, Text):
            first, *others = node.value.split("\n")
            lines[-1].append(Text(first))
            lines += [[Text(other)] for other in others]
        else:
            lines[-1].append(node)
    for line in lines:
        blocks: list[Any] = [node for node in line if _name(node) in _BLOCKS]
        inline = [node for node in line if _name(node) not in _BLOCKS]
        for block in blocks:
            yield from _lines(block.contents, _name(block) in _CELLS)
        templates = [node for node in inline if isinstance(node, Template)]
        if any(isinstance(node, Text) and node.value.strip() for node in inline) or not templates:
            yield inline, framed or any(_name(block) in _CELLS for block in blocks)
            continue
        for parameter in (parameter for template in templates for parameter in template.params):
            if not _NOT_HOOKS.match(str(parameter.name).strip()):
                yield from _lines(parameter.value, True)


def _name(node: Node) -> str | None:
    return str(node.tag).strip().lower() if isinstance(node, Tag) else None


class _Hook:
    """A line of wikitext, as the pieces of text that a reader sees."""

    def __init__(self, nodes: list[Node]) -> None:
        self.pieces: list[_Piece] = []
        self.unreadable = False
        self._bold = False
        self._add(nodes)

    def _add(self, nodes: list[Node]) -> None:
        for node in nodes:
            if isinstance(node, Text):
                self._add_text(node.value)
            elif isinstance(node, HTMLEntity):
                self._show(node.normalize())
            elif isinstance(node, Wikilink):
                self._add_link(node)
            elif isinstance(node, Template):
                self._add_template(node)
            elif isinstance(node, ExternalLink) and node.title:
                self._add(node.title.nodes)
            elif (name := _name(node)) == "br":
                self._show(" ")
            elif isinstance(node, Tag) and name not in _SILENT_TAGS:
                self._bold ^= name in ("b", "strong")
                self._add(node.contents.nodes)
                self._bold ^= name in ("b", "strong")

    def _show(self, text: str) -> None:
        self.pieces.append(_Piece(text, self._bold))

    def _add_text(self, text: str) -> None:
        if self.pieces and self.pieces[-1].title:  # [[wren]]s is one link
            trail = _TRAIL.match(text)[0]
            self.pieces[-1].text += trail
            text = text[len(trail) :]
        for part in _QUOTES.split(text):
            if not part.startswith("''"):
                self._show(part)
            elif len(part) > 2:  # two are italic, three bold, four an apostrophe more, five both
                self._show("'" * (len(part) == 4))
                self._bold = not self._bold

    def _add_link(self, link: Wikilink) -> None:
        title = unquote(link.title.strip_code()).strip()
        if _FILE.fullmatch(title):
            return
        first = len(self.pieces)
        self._show("")
        self._add((link.text or link.title).nodes)
        shown = [piece for piece in self.pieces[first:] if piece.text]
        text = "".join(piece.text for piece in shown).removeprefix(":")
        self.pieces[first:] = [_Piece(text, any(piece.bold for piece in shown), title)]

    def _add_template(self, template: Template) -> None:
        name = template.name.strip_code().strip().lower()
        values = [parameter.value for parameter in template.params if not parameter.showkey]
        if name in _CONSTANTS:
            self._show(_CONSTANTS[name])
        elif name in _WRAPPERS and values:
            self._add(values[-1].nodes)
        elif name in ("convert", "cvt") and len(values) > 1:
            words = [str(value).strip() for value in values]
            self._show(" ".join(words[: 4 if words[1] in _RANGES else 2]))
        else:
            self.unreadable = True


def _clozes(pieces: list[_Piece]) -> Iterator[Cloze | str]:
    """Make a question of each bold link, or of the only link where nothing is bold."""
    if any(piece.bold and piece.text.strip() for piece in pieces):
        subjects = [piece.title for piece in pieces if piece.title and piece.bold]
    else:
        subjects = [p.title for p in pieces if p.title and not _PREFIXED.match(p.title)]
        if len(set(subjects)) > 1:
            yield "several-links"
            return
    if not subjects:
        yield "no-link"
    for title in dict.fromkeys(subjects):
        question = "".join(QUERY if piece.title == title else piece.text for piece in pieces)
        label = next(piece.text for piece in pieces if piece.title == title)
        yield Cloze(tidy_question(question), title, " ".join(label.replace("\xad", "").split()))
