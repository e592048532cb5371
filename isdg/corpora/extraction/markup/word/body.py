"""Word's paragraphs, tables and notes as HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from isdg.corpora.extraction.markup.numerals import numeral
from isdg.corpora.extraction.markup.word.package import (
    Element,
    Package,
    attribute,
    children,
    is_on,
    local,
    number,
)
from isdg.corpora.extraction.markup.word.runs import Runs, shown_children
from isdg.corpora.extraction.markup.word.styles import Numbering, Styles

_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


@dataclass
class _Cell:
    html: str
    columns: int
    rows: int = 1

    def __str__(self) -> str:
        return f"<td colspan={self.columns} rowspan={self.rows}>{self.html}</td>"


class Converter:
    """Converts a file's parts in reading order, since it counts list items and notes."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package.of_kind("styles"))
        self._numbering = Numbering(package.of_kind("numbering"), self._styles)
        self._marks: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_FORMATS}
        self._counts = dict.fromkeys(_NOTE_FORMATS, 0)
        self._note_settings = {
            kind: children(package.document.find(f"{{*}}body/{{*}}sectPr/{{*}}{kind}Pr"))
            for kind in _NOTE_FORMATS
        }
        self._own_mark = ""  # of the note that is being converted

    def blocks(self, parent: Element) -> str:
        html, is_open = [], False
        for block in _within(parent, "p", "tbl", "oMathPara"):
            if local(block.tag) == "tbl":
                text, is_open = self._table(block), False
            else:
                text, is_open = self._paragraph(block, is_open)
            html.append(text)
        return f"<div>{''.join(html)}</div>"

    def notes(self) -> str:
        """The footnotes and endnotes whose marks have been shown."""
        html = []
        for kind, marks in self._marks.items():
            notes = {attribute(note, "id"): note for note in self._package.of_kind(f"{kind}s")}
            for name in [name for name in marks if name in notes]:
                self._own_mark = marks[name]
                html.append(self.blocks(notes[name]))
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
        return self.blocks(self._package.linked(diagram) if diagram else box)

    def _note_mark(self, element: Element) -> str:
        if not (kind := local(element.tag)).endswith("Reference"):
            return self._own_mark
        kind, mark = kind.removesuffix("Reference"), ""
        if attribute(element, "customMarkFollows") not in ("1", "true", "on"):
            settings = self._note_settings[kind]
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
                cell = _Cell(self.blocks(element), number(own.get("gridSpan"), default=1))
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
