"""HTML as the text that a browser shows. Markdown and Word files become HTML first.

A blank line stands between blocks and between a table's rows, and a tab between cells.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from html import escape
from typing import Any

import webencodings

from isdg.core import limits
from isdg.core.errors import IsdgError
from isdg.core.reading import decode
from isdg.core.words.scripts import HAN, HIRAGANA, KATAKANA

_CELL, _ROW = "\x01", "\x02"
_BLOCKS = """address article aside blockquote caption dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol option p pre section summary
    title ul"""
_AROUND = dict.fromkeys(_BLOCKS.split(), "\n\n") | {
    "table": _ROW,
    "tr": _ROW,
    "td": _CELL,
    "th": _CELL,
    "button": " ",
}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "rt", "rp", "del", "s", "xml"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# Links between a footnote and its mark, and a heading's link to itself.
_LINK_SIGN = re.compile(r"\[\d+\]|[↑↩¶#]\ufe0e?")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_INVISIBLE = re.compile("[\x00-\x08\xad\ufeff]")
_CJK = f"[{HAN}{HIRAGANA}{KATAKANA}、。，]"
_WRAP_IN_CJK = re.compile(rf"(?<={_CJK})\r?\n[ \t]*(?={_CJK})")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\r?\n[\w-]+ ?[:=].*?\n\1[ \t]*\r?\n", re.DOTALL)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# Left open, these would take in the rest of a page.
_ENCLOSING = re.compile(r"<(script|style|title|textarea|iframe|template|noscript|svg|nav|del|s)\b")


def html_text(data: bytes) -> str:
    """A page may declare a legacy encoding. None is guessed."""
    from bs4.dammit import EncodingDetector

    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(data, True) or "")
    if declared is None or declared.name.startswith("utf"):
        return _shown(decode(data))
    try:
        return _shown(webencodings.decode(data, declared, "strict")[0])
    except UnicodeDecodeError:
        raise IsdgError(
            f"it declares the encoding {declared.name}, and cannot be read as that. Save it as "
            'UTF-8, with <meta charset="utf-8">.'
        ) from None


def markdown_text(data: bytes) -> str:
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", _inline_tag)
    return _shown(markdown.render(_FRONT_MATTER.sub("", decode(data))))


def _inline_tag(_renderer: Any, tokens: list[Any], index: int, *_: Any) -> str:
    """A sentence that only speaks of `<script>` never closes it."""
    tag = tokens[index].content
    opened = _ENCLOSING.match(tag.lower())
    closed = opened and any(one.content.lower() == f"</{opened[1]}>" for one in tokens[index:])
    return escape(tag) if opened and not closed else tag


def docx_text(data: bytes) -> str:
    import mammoth

    if data.startswith(_COMPOUND_FILE):
        raise IsdgError(
            "it has a password, or is in Word's old format. Save it as .docx without a password."
        )
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_size(sum(part.file_size for part in parts if "/media/" not in part.filename))
        converted = mammoth.convert_to_html(
            io.BytesIO(data), convert_image=lambda _: [], include_embedded_style_map=False
        )
    except IsdgError:
        raise
    except Exception:  # the archive, its XML and each missing part raise their own
        raise IsdgError("it is damaged, or not a Word file. Save it again as .docx.") from None
    return _shown(converted.value)


def _shown(html: str) -> str:
    from bs4 import BeautifulSoup

    text = "".join(_pieces(BeautifulSoup(html, "lxml")))
    rows = map(_with_tabs, text.split(_ROW))
    lines = (re.sub("  +", " ", line).strip() for line in "\n\n".join(rows).split("\n"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip()


def _with_tabs(row: str) -> str:
    """Every second part is a cell. An empty one stays, so that the next keeps its column."""
    parts = enumerate(map(str.strip, row.split(_CELL)))
    return "\t".join(part for number, part in parts if part or number % 2)


def _pieces(root: Any) -> Iterator[str]:
    """Without recursion, since unclosed tags nest to any depth."""
    from bs4 import NavigableString, Tag

    stack = [(root, False)]
    while stack:
        node, preformatted = stack.pop()
        if type(node) is str:
            yield node
        elif type(node) is NavigableString:  # comments and declarations are subclasses
            text = _INVISIBLE.sub("", node)
            yield text if preformatted else re.sub(r"[ \t\r\n\f]+", " ", _WRAP_IN_CJK.sub("", text))
        elif not isinstance(node, Tag) or _is_unseen(node):
            continue
        elif node.name == "br":
            yield "\n"
        elif node.name == "sup" and re.fullmatch(r"[-+−]?[0-9]+", node.get_text()):
            yield node.get_text().translate(_SUPERSCRIPTS)  # or 10³ would read 103
        else:
            around, preformatted = _AROUND.get(node.name, ""), preformatted or node.name == "pre"
            stack += [(part, preformatted) for part in (around, *node.contents[::-1], around)]


def _is_unseen(tag: Any) -> bool:
    if tag.name == "a" and tag.get("href", "").startswith("#"):
        return bool(_LINK_SIGN.fullmatch(tag.get_text().strip()))
    hidden = tag.has_attr("hidden") or _HIDING_STYLE.search(tag.get("style", ""))
    return tag.name in _UNSEEN or bool(hidden)
