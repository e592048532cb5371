"""A Word file's text: its headers, its body, its notes and its footers, converted to HTML."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from zipfile import BadZipFile

from lxml.etree import XMLSyntaxError

from isdg.core.errors import IsdgError
from isdg.corpora.extraction import Extracted
from isdg.corpora.extraction.html import page_text
from isdg.corpora.extraction.numerals import numeral
from isdg.corpora.extraction.word.package import (
    Element,
    Package,
    attribute,
    children,
    is_on,
    local,
    number,
)
from isdg.corpora.extraction.word.runs import Runs, shown_children
from isdg.corpora.extraction.word.styles import Numbering, Styles

_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (BadZipFile, XMLSyntaxError, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


def read(data: bytes) -> Extracted:
    if data.startswith(_COMPOUND_FILE):
        raise IsdgError(
            "it has a password, or is in Word's old format. Save it as .docx without a password."
        )
    try:
        return Extracted(page_text(_Converter(Package(data)).html()))
    except IsdgError:
        raise
    except _DAMAGE:
        raise IsdgError("it is damaged, or not a Word file. Save it again as .docx.") from None


@dataclass
class _Cell:
    html: str
    columns: int
    rows: int = 1

    def __str__(self) -> str:
        return f"<td colspan={self.columns} rowspan={self.rows}>{self.html}</td>"


class _Converter:
    """Converts a file's parts in reading order, since it counts list items and notes."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package.of_kind("styles"))
        self._numbering = Numbering(package.of_kind("numbering"), self._styles)
        self._marks: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_FORMATS}
        self._counts = dict.fromkeys(_NOTE_FORMATS, 0)
        self._section = children(package.document.find("{*}body/{*}sectPr"))
        self._own_mark = ""  # of the note that is being converted

    def html(self) -> str:
        body = self._blocks(children(self._package.document)["body"]) + self._notes()
        return self._margins("header") + body + self._margins("footer")

    def _margins(self, kind: str) -> str:
        """Each distinct header or footer that some page shows, once."""
        has_even = is_on(children(self._package.of_kind("settings")), "evenAndOddHeaders")
        links = []
        for reference in self._package.document.iter(f"{{*}}{kind}Reference"):
            has_first = is_on(children(reference.getparent()), "titlePg")
            if {"first": has_first, "even": has_even}.get(attribute(reference, "type"), True):
                links.append(attribute(reference, "id"))
        parts = map(self._package.linked, dict.fromkeys(links))
        return "".join(dict.fromkeys(map(self._blocks, parts)))

    def _blocks(self, parent: Element) -> str:
        html, is_open = [], False
        for block in _within(parent, "p", "tbl", "oMathPara"):
            if local(block.tag) == "tbl":
                text, is_open = self._table(block), False
            else:
                text, is_open = self._paragraph(block, is_open)
            html.append(text)
        return f"<div>{''.join(html)}</div>"

    def _notes(self) -> str:
        """The footnotes and endnotes whose marks have been shown."""
        html = []
        for kind, marks in self._marks.items():
            notes = {attribute(note, "id"): note for note in self._package.of_kind(f"{kind}s")}
            for name in [name for name in marks if name in notes]:
                self._own_mark = marks[name]
                html.append(self._blocks(notes[name]))
        return "".join(html)

    def _paragraph(self, paragraph: Element, continues: bool) -> tuple[str, bool]:
        """A paragraph's HTML, and whether the next paragraph continues it.

        That is so after a drop capital, and where a paragraph's end is hidden or deleted.
        """
        settings = children(paragraph.find("{*}pPr"))
        style = self._styles.properties(attribute(settings.get("pStyle")), "rPr")
        runs = Runs(self._styles, style, self._note_mark)
        html = runs.paragraph_html(paragraph)
        end = style | children(settings.get("rPr"))
        is_capital = attribute(settings.get("framePr"), "dropCap", "none") != "none"
        is_open = is_capital or "del" in end or "moveFrom" in end or is_on(end, "vanish")
        begins = not continues and bool(html or not is_open)
        start = f"<p>{escape(self._numbering.label(settings))} " if begins else ""
        boxes = "".join(map(self._box, runs.boxes))
        return start + html + boxes, is_open and (begins or continues)

    def _box(self, box: Element) -> str:
        """A text box holds its paragraphs, and a diagram links to a part that does."""
        diagram = attribute(box, "dm")
        return self._blocks(self._package.linked(diagram) if diagram else box)

    def _note_mark(self, element: Element) -> str:
        if not (kind := local(element.tag)).endswith("Reference"):
            return self._own_mark
        kind, mark = kind.removesuffix("Reference"), ""
        if attribute(element, "customMarkFollows") not in ("1", "true", "on"):
            settings = children(self._section.get(f"{kind}Pr"))
            count = number(settings.get("numStart"), default=1) + self._counts[kind]
            mark = numeral(count, attribute(settings.get("numFmt"), default=_NOTE_FORMATS[kind]))
            self._counts[kind] += 1
        self._marks[kind][attribute(element, "id")] = mark
        return mark

    def _table(self, table: Element) -> str:
        rows: list[list[_Cell]] = []
        above: dict[int, _Cell] = {}  # by column
        for row in _within(table, "tr"):
            settings = children(row.find("{*}trPr"))
            if "del" in settings:
                continue
            column = number(settings.get("gridBefore"))
            cells, covered = [_Cell("", column)] if column else [], {}
            for element in _within(row, "tc"):
                own = children(element.find("{*}tcPr"))
                cell = _Cell(self._blocks(element), number(own.get("gridSpan"), default=1))
                merges = {key for key in own if attribute(own[key]) in ("", "continue")}
                covered[column] = above.get(column, cell) if "vMerge" in merges else cell
                if covered[column] is not cell:
                    covered[column].rows += 1
                elif "hMerge" in merges and cells:
                    cells[-1].columns += cell.columns
                else:
                    cells.append(cell)
                column += cell.columns
            rows.append(cells)
            above = covered
        html = "".join(f"<tr>{''.join(map(str, cells))}</tr>" for cells in rows)
        return f"<table>{html}</table>"


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, which content controls and the like may wrap."""
    for child in shown_children(parent):
        if (name := local(child.tag)) in names:
            yield child
        elif name not in ("del", "moveFrom"):
            yield from _within(child, *names)
