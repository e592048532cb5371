"""The text that a browser shows of HTML, collected from the parser's events without a tree."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass

import webencodings
from lxml import etree

from isdg.core.errors import IsdgError
from isdg.core.reading import decode
from isdg.core.words.scripts import HAN, HIRAGANA, KATAKANA
from isdg.corpora.extraction import Extracted
from isdg.corpora.extraction.formulas import PART_REWRITES, REWRITES, Rewrite
from isdg.corpora.extraction.numerals import numeral
from isdg.corpora.extraction.tables import Cell, table_text

# The parser searches all open elements for each stray end tag, so their number must be bounded.
MAX_DEPTH = 20_000
# Browsers read these encodings as larger ones.
_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}

_BLOCKS = """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main
    menu ol option p pre search section summary td textarea th title tr ul xmp"""
_BOXES = "audio button canvas embed img input mspace mtd object select svg text video"
_AROUND = dict.fromkeys(_BLOCKS.split(), "\n\n") | dict.fromkeys(_BOXES.split(), " ")
_UNSEEN = """annotation annotation-xml datalist del desc iframe metadata mphantom nav noembed
    noscript rp rt s script strike style template xml"""
UNSEEN = frozenset(_UNSEEN.split())
_PREFORMATTED = {"listing", "pre", "textarea", "xmp"}
_LIST_TYPES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_LIST_STYLE = re.compile(r"list-style[-\w]*\s*:\s*(?:(lower|upper)-(alpha|latin|roman)|none)")
_TYPED_INPUTS = {"text", "number", "date", "time", "email", "tel", "url", "search"}

_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|(?<!-)visibility\s*:\s*hidden|text-decoration[-\w\s:]{1,30}line-through",
    re.I,
)
_BOX_STYLE = re.compile(r"display\s*:\s*(?:block|flex|grid|list-item|table)", re.I)
_SHIFTING_STYLE = re.compile(r"vertical-align\s*:\s*(sup|sub)", re.I)
_CLASS_RULE = re.compile(r"(?:^|(?<=}))\s*+(?:span)?\.([\w-]++)\s*+{([^{}]*)")
# A heading's link to itself, and a footnote's link back to its mark.
_LINK_SIGN = re.compile(r"\s*[↑↩¶#]\ufe0e?\s*")
_INVISIBLE = re.compile("[\x00-\x08\xad\ufeff]")
# These invisible characters keep an item's number on the line of the item's first block.
_LABEL_END, _ITEM_END = "\x01", "\x02"
_SPACES = re.compile(r"[\t\r\n\f][ \t\r\n\f]*")
_CJK = f"[{HAN}{HIRAGANA}{KATAKANA}、。，]"
_WRAP_IN_CJK = re.compile(rf"\n(?<={_CJK}\n)[ \t]*(?={_CJK})")


def read(data: bytes) -> Extracted:
    return Extracted(page_text(_decoded(data)))


def _decoded(data: bytes) -> str:
    """A page may declare a legacy encoding, and none is guessed."""
    from bs4.dammit import EncodingDetector

    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(data, True) or "")
    if declared is None or declared.name.startswith("utf"):
        return decode(data)
    if superset := _SUPERSETS.get(declared.name):
        declared = webencodings.Encoding(declared.name, codecs.lookup(superset))
    try:
        return webencodings.decode(data, declared, "isdg-browser")[0]
    except UnicodeDecodeError:
        raise IsdgError(
            f"it declares the encoding {declared.name}, and cannot be read as that. Save it as "
            'UTF-8, with <meta charset="utf-8">.'
        ) from None


def _as_browsers_do(error: UnicodeError) -> tuple[str, int]:
    """Decode the few bytes that browsers know and Python's codecs lack."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "big5hkscs":
        return pair.decode("cp950"), error.start + 2
    raise error


codecs.register_error("isdg-browser", _as_browsers_do)


def page_text(html: str) -> str:
    parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)
    source = re.sub("\r\n?", "\n", _INVISIBLE.sub("", html)).encode(errors="replace")
    text = _INVISIBLE.sub("", re.sub(f"{_LABEL_END}[ \n]*", " ", etree.fromstring(source, parser)))
    text = re.sub("  +", " ", text).replace(" \t", "\t").replace("\t ", "\t")
    # A row's first tabs stay: they stand for empty cells.
    lines = (line.rstrip().lstrip(" \xa0\u3000") for line in text.split("\n"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


@dataclass(slots=True)
class _Counter:
    """The number of an ordered list's next item, and its form as `numeral` takes it."""

    number: int
    step: int
    form: str


@dataclass(slots=True)
class _Element:
    """An open element with the text `pieces[first:]`, its table's rows and its list's counter."""

    tag: str
    pieces: list[str]
    rows: list[list[Cell]] | None = None
    counter: _Counter | None = None
    preformatted: bool = False
    first: int = 0
    around: str = ""
    rewrite: Rewrite | None = None
    children: int = 0


class _Page:
    """A target for lxml's parser, which ends every element that it starts."""

    def __init__(self) -> None:
        self._open = [_Element("", [])]
        self._unseen: list[str] = []  # the open tags, from the outermost unseen one inwards
        self._shifting_classes: dict[str, str] = {}

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) + len(self._unseen) > MAX_DEPTH:
            raise IsdgError(
                f"its elements are nested more than {MAX_DEPTH:,} deep. Close the tags that are "
                "left open, or save its text."
            )
        parent, tag = self._open[-1], tag.removeprefix("mml:").removeprefix("m:")
        style = attributes.get("style", "")
        if self._unseen or _is_unseen(tag, parent.tag, attributes):
            self._unseen.append(tag)
            return
        parent.children += 1
        element = _Element(tag, parent.pieces, parent.rows, parent.counter)
        element.preformatted = parent.preformatted or tag in _PREFORMATTED
        self._open.append(element)
        self._place(element, attributes)
        element.around = _AROUND.get(tag, " " if style and _BOX_STYLE.search(style) else "")
        element.pieces.append("\n" if tag == "br" else element.around)
        element.first = len(element.pieces)
        element.rewrite = self._rewrite(tag, parent, attributes)
        if tag == "input":
            kind = attributes.get("type", "text").lower()
            if kind in ("checkbox", "radio"):
                self.data("☒" if "checked" in attributes else "☐")
            elif kind in _TYPED_INPUTS:
                self.data(attributes.get("value", ""))

    def data(self, text: str) -> None:
        element = self._open[-1]
        if self._unseen:
            if self._unseen[-1] == "style":
                self._read_styles(text)
            return
        if element.preformatted:
            element.pieces.append(text)
        elif not (text.isspace() and element.tag in PART_REWRITES):
            element.pieces.append(_SPACES.sub(" ", _WRAP_IN_CJK.sub("", text)))

    def end(self, _tag: str) -> None:
        if self._unseen:
            self._unseen.pop()
            return
        element = self._open.pop()
        pieces = element.pieces
        if element.rewrite:
            pieces[element.first :] = [element.rewrite("".join(pieces[element.first :]))]
        if element.tag == "table" and element.rows:
            pieces.append(table_text(element.rows))
        elif element.tag == "li" and element.counter:
            pieces.append(_ITEM_END)
        pieces.append(element.around)

    def close(self) -> str:
        return "".join(self._open[0].pieces)

    def _place(self, element: _Element, attributes: Mapping[str, str]) -> None:
        """Begin a table, a list, or a part of one."""
        tag, rows, counter = element.tag, element.rows, element.counter
        if tag == "table":
            element.rows = [[]]
        elif tag == "tr" and rows:
            rows.append([])
        elif tag in ("td", "th") and rows:
            element.pieces = []
            width, height = (_number(attributes, name, 1) for name in ("colspan", "rowspan"))
            rows[-1].append(Cell(element.pieces, max(width, 1), max(height, 0)))
        elif tag in ("ol", "ul", "menu"):
            element.counter = _counter(attributes) if tag == "ol" else None
        elif tag == "li" and counter:
            number = _number(attributes, "value", counter.number)
            element.pieces.append(f"\n\n{numeral(number, counter.form)}.{_LABEL_END}")
            counter.number = number + counter.step

    def _rewrite(self, tag: str, parent: _Element, attributes: Mapping[str, str]) -> Rewrite | None:
        if parent.tag in PART_REWRITES:
            return PART_REWRITES[parent.tag].get(parent.children)
        if tag == "a" and attributes.get("href", "").startswith("#"):
            return lambda text: "" if _LINK_SIGN.fullmatch(text) else text
        if tag == "span":
            if shift := _SHIFTING_STYLE.search(attributes.get("style", "")):
                return REWRITES[shift[1].lower()]
            for name in attributes.get("class", "").split():
                tag = self._shifting_classes.get(name, tag)
        return REWRITES.get(tag)

    def _read_styles(self, sheet: str) -> None:
        """Pages that a word processor saved raise their text by a class."""
        for name, style in _CLASS_RULE.findall(sheet):
            if shift := _SHIFTING_STYLE.search(style):
                self._shifting_classes[name] = shift[1].lower()


def _is_unseen(tag: str, parent: str, attributes: Mapping[str, str]) -> bool:
    if tag in UNSEEN or (tag == "title" and parent not in ("head", "html", "body")):
        return True  # elsewhere, a title is the tooltip of a drawing
    if tag in ("html", "body"):
        return False  # a page that hides itself is shown by a script
    hidden = attributes.get("hidden", "until-found") != "until-found"
    return hidden or bool(_HIDING_STYLE.search(attributes.get("style", "")))


def _counter(attributes: Mapping[str, str]) -> _Counter | None:
    """A list has no counter if it shows no numbers, or counts down from a length not yet known."""
    downwards, style = "reversed" in attributes, _LIST_STYLE.search(attributes.get("style", ""))
    if (style and not style[1]) or (downwards and "start" not in attributes):
        return None
    form = _LIST_TYPES.get(attributes.get("type", ""), "decimal")
    if style:
        form = style[1] + ("Roman" if style[2] == "roman" else "Letter")
    return _Counter(_number(attributes, "start", 1), -1 if downwards else 1, form)


def _number(attributes: Mapping[str, str], name: str, default: int) -> int:
    found = re.match(r"\s*(-?[0-9]{1,9})", attributes[name]) if name in attributes else None
    return int(found[1]) if found else default
