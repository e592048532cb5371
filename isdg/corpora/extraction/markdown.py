"""A Markdown file's text, including the prose that a renderer would take for markup."""

import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from isdg.core.reading import decode
from isdg.corpora.extraction import Extracted
from isdg.corpora.extraction.html import UNSEEN, page_text

# Settings, in YAML or TOML. Text that merely stands between two rules has lines of other shapes.
_FRONT_MATTER = re.compile(
    r"""\A (---|\+\+\+) [ \t]* \n [a-z_][\w-]* [ ]? [:=] .* \n
    (?: \n*+ (?: [\w."-]+ [ ]? [:=] | [ \t\[\]] ) .* \n | (?: -[ ] | \# ) .* \n )*+
    \n* \1 [ \t]* \n""",
    re.VERBOSE,
)
_CODE_OR_TAG = re.compile(
    r"""^ [-+*>\d.) \t]*+ (?P<fence> ```++ (?=[^`\n]*$) | ~~~++ )
      (?s:.*?) (?: \n [> \t]*+ (?P=fence) | \Z )
    | (?<!`) (?P<ticks> `++ ) [^\n]{1,500}? (?<!`) (?P=ticks) (?!`)
    | \\< | \]\(<
    | (?P<indent> ^ [ \t]*+ )? (?P<open> < ) (?:
        (?P<end> / )? (?P<name> [A-Za-z][A-Za-z0-9-]*+ ) (?= [\s/>] ) (?P<rest> [^<>]*+ > )?
        | !-- | \? | !\[CDATA\[ | !(?!doctype)[a-z] )""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_ATTRIBUTE_OR_SLASH = re.compile(r"""\w=["'\w#/]|/>""")
_LINE_END = re.compile(r"[ \t]*(?:$|[<|])", re.MULTILINE)
_NEEDS_NO_END = {"br", "hr", "wbr", "td", "th", "tr"}
_NEEDS_NO_END_AS_BLOCK = {"p", "li", "dt", "dd"}
# These take in, or hide, all that follows them until they are closed.
_ENCLOSING = UNSEEN | {"title", "textarea", "noframes", "xmp"}
_WITHIN_LINES = {"del", "s", "strike", "rt", "rp", "annotation", "mphantom"}
_TIMES_OR_POWER = re.compile(r"(?<=\d)\*\*?(?=\d)")  # as emphasis, `5*3*2` would give 532
# These noncharacters stand for a `<` and a `*` that are no markup.
_BRACKET, _STAR = "\ufdd0", "\ufdd1"
_DEEPEST = 60


def read(data: bytes) -> Extracted:
    markdown = MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 4})
    markdown.enable(["table", "strikethrough"])
    markdown.use(footnote_plugin, inline=False, move_to_end=False)
    markdown.block.ruler.before("table", "too_deep", _too_deep)
    markdown.add_render_rule("footnote_ref", _note_mark)
    markdown.add_render_rule("footnote_reference_open", _note_start)
    markdown.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    source = _FRONT_MATTER.sub("", re.sub("\r\n?", "\n", decode(data)))
    source = _TIMES_OR_POWER.sub(lambda stars: _STAR * len(stars[0]), source)
    tokens = markdown.parse(_with_literal_brackets(source))
    _number_items(tokens)
    for token in tokens:
        token.hidden = False  # a tight list hides its paragraphs, and two of them would join
    html = markdown.renderer.render(tokens, markdown.options, {})
    return Extracted(page_text(html.replace(_BRACKET, "&lt;").replace(_STAR, "*")))


def _with_literal_brackets(source: str) -> str:
    """Mark each `<` that only looks like a tag's, as in `List<String>` or `cp <source> .`"""
    literal: list[int] = []
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    last_comment_end = source.rfind("-->")
    for tag in _CODE_OR_TAG.finditer(source):
        name, start = (tag["name"] or "").lower(), tag.start("open")
        if tag["fence"] or tag["ticks"]:
            literal += [tag.start() + bracket.start() for bracket in re.finditer("<", tag[0])]
        if not tag["open"] or (tag[0].endswith("<!--") and start < last_comment_end):
            continue
        if not tag["rest"]:
            literal.append(start)
        elif not tag["end"]:
            unclosed[name].append(tag)
        elif unclosed[name] and _are_a_pair(unclosed[name][-1], tag):
            unclosed[name].pop()
        elif name in _ENCLOSING:
            literal.append(start)
    for name, tags in unclosed.items():
        literal += [tag.start("open") for tag in tags if not _stands_alone(name, tag)]
    starts = [-1, *sorted(literal), len(source)]
    return _BRACKET.join(source[start + 1 : end] for start, end in pairwise(starts))


def _are_a_pair(start: re.Match[str], end: re.Match[str]) -> bool:
    """A script begins and ends a line, unlike a sentence that names both of its tags."""
    if start["name"].lower() not in _ENCLOSING - _WITHIN_LINES:
        return True
    before = start.string[max(start.start() - 2, 0) : start.start()]
    begins = start["indent"] is not None or ">" in before or "=" in start["rest"]
    return begins and bool(_LINE_END.match(end.string, end.end()))


def _stands_alone(name: str, tag: re.Match[str]) -> bool:
    """Whether a tag that is never closed is markup all the same."""
    if name in _ENCLOSING:
        return False
    as_block = name in _NEEDS_NO_END_AS_BLOCK and tag["indent"] is not None
    return as_block or name in _NEEDS_NO_END or bool(_ATTRIBUTE_OR_SLASH.search(tag["rest"]))


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its limit of nesting the parser drops the rest of a file, so blocks stop short of it."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


def _number_items(tokens: Sequence[Token]) -> None:
    """Items keep the numbers that were typed, but a list that repeats its first one counts on."""
    firsts: dict[int, str] = {}
    for before, token in pairwise(tokens):
        if before.type == "ordered_list_open":
            firsts[token.level] = token.info
        elif token.type == "list_item_open" and token.info not in ("", firsts.get(token.level)):
            token.attrSet("value", token.info)


def _note_mark(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    label = escape(tokens[index].meta["label"])
    apart = "<sup>,</sup>" if index and tokens[index - 1].type == "footnote_ref" else ""
    return f"{apart}<sup>{label}</sup>" if label.isdecimal() else f"[{label}]"


def _note_start(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """A note begins with its mark, on the line of its first paragraph."""
    tokens[index + 1].hidden = tokens[index + 1].type == "paragraph_open"
    return f"<div>{_note_mark(renderer, tokens, index)} "
