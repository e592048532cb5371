"""Find the paragraphs, headings and sentences of a text."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

from isdg.core.words.scripts import THAI, base_language
from isdg.core.words.splitting import Span

_CLOSERS = "\"'”’»“«)\\]」』）》"
_END = re.compile(
    rf"""[\n\r]
    | [。！？।॥؟۔።။។]+ [”’」』）》]*
    | (?P<stop> (?<![.!?…]) [.!?…]++ ) [{_CLOSERS}]*+ (?: \[[^\]\n]{{1,20}}\] )*+ [⁰¹²³⁴-⁹]*+
      (?= \s++ (?P<next>\S) )""",
    re.VERBOSE,
)
_THAI_END = re.compile(rf"{_END.pattern} | (?<=[{THAI}]) [ ] (?=[{THAI}])", re.VERBOSE)
_LAST_WORD = re.compile(r"(?<![\w'’°])\w{1,5}\Z")
_SHORTENED = """Mr Mrs Ms Dr Prof St Mt Gen Col Lt Capt Sgt Rev Gov Sen No Vol Fig vs ca cf al
    approx bzw Nr sog vgl Hl Mme Mlle Sr Sra Dra dr prof ul im św tzw np им ул св см проф вул ім"""
_ABBREVIATIONS = frozenset(_SHORTENED.split())
_DOTTED_ORDINALS = frozenset({"cs", "da", "de", "fi", "hu", "no", "pl", "tr"})
# One line break in running text: after a full line without a stop, or before a lower-case letter.
_WRAP = regex.compile(
    r"""(?= [\r\n] ) (?:
      (?<= [^\r\n]{50} [\p{L}\p{M}\p{N},;] [ ]? ) \r?\n (?= [ ]* [\p{L}\p{N}("“„«] )
    | (?<= \S [ ]? ) \r?\n (?= [ ]* \p{Ll} ) )""",
    regex.VERBOSE,
)
_REACH = 1000
_BLANK_LINE = regex.compile(r"((?>\r\n?|\n)[^\S\r\n]*+[\r\n]|\u2029)")

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
# A heading holds no whole sentence, and ends with neither a stop nor a comma.
_HEADING = regex.compile(
    r"(?! .* (?: \p{Ll}{3} [.!?] \s | [。।] ) ) .{0,119} [\p{L}\p{M}\p{N})）]", regex.VERBOSE
)
_UNDERLINE = re.compile(r"[-=~*]{3,}")
_OPENING_WORD = regex.compile(r"""[•*]\s|[-("'“„«「¿¡]? ?(?!\p{Ll}++\b)\w{1,15}""")
_STOPPED = regex.compile(rf"[\p{{Sentence_Terminal}}…][{_CLOSERS}\p{{No}}]*\Z")
_WIDE = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")


def paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Cut a text at blank lines, and yield each paragraph's offset and its stripped text."""
    start = 0
    for part in _BLANK_LINE.split(text):
        if stripped := part.strip():
            yield start + len(part) - len(part.lstrip()), stripped
        start += len(part)


def sentence_spans(text: str, lang: str | None) -> list[Span]:
    """The sentences of a text, without the space around them. A line's end always ends one."""
    lang = base_language(lang)
    candidates = (_THAI_END if lang == "th" else _END).finditer(text)
    cuts = [0, *(end.end() for end in candidates if _ends_sentence(end, lang)), len(text)]
    spans = (trimmed(text, start, end) for start, end in pairwise(cuts))
    return [(start, end) for start, end in spans if start < end]


def running_sentences(text: str, lang: str | None) -> list[Span]:
    """Find sentences as `sentence_spans` does, but let one run on where its line was wrapped."""
    kept = set(heading_ends(text))
    unwrapped = _WRAP.sub(lambda wrap: wrap[0] if wrap.end() in kept else " " * len(wrap[0]), text)
    # With no language known, German's rule is the safer: "am 3. Mai" stays in one sentence.
    return sentence_spans(unwrapped, lang or "de")


def heading_ends(text: str) -> Iterator[int]:
    """Yield the offset of each line that directly follows a heading."""
    if "\n" not in text and "\r" not in text:
        return
    may_begin = True  # no sentence runs on from the line above
    for this, below in pairwise(_LINE.finditer(text)):
        line, following = this[1].strip(), below[1].strip()
        is_underline = bool(_UNDERLINE.fullmatch(line))
        ends = is_underline or (may_begin and _is_heading(line, following))
        if ends and following:
            yield below.start()
        may_begin = ends or not line or bool(_STOPPED.search(line[-10:]))


def _is_heading(line: str, following: str) -> bool:
    """A heading is a line that stops too early to have been wrapped."""
    if not (word := _OPENING_WORD.match(following)) or not _HEADING.fullmatch(line):
        return False
    width = _width(line)
    if width <= 25 or following[0].isdigit():
        return width <= 25
    had_room = width + _width(word[0]) < 0.75 * _width(following[:200])
    return had_room or (width <= 50 and bool(_STOPPED.search(following[-10:])))


def _width(line: str) -> int:
    return len(line) + len(_WIDE.findall(line))


def sentence_around(text: str, start: int, end: int, lang: str | None = None) -> str:
    """Slice out the sentences that a span touches, up to 1,000 characters on each side of it."""
    if start >= end:
        return ""
    shift = max(start - _REACH, 0)
    spans = running_sentences(text[shift : end + _REACH], lang)
    edges = [
        shift + edge for a, b in spans if a < end - shift and start - shift < b for edge in (a, b)
    ]
    return text[min([start, *edges]) : max([end, *edges])]


def trimmed(text: str, start: int, end: int) -> Span:
    """Return a span without the white space at its edges."""
    part = text[start:end].lstrip()
    return end - len(part), end - len(part) + len(part.rstrip())


def _ends_sentence(end: re.Match[str], lang: str) -> bool:
    if end["stop"] is None:
        return True
    if end["next"].islower():
        return False
    last = _LAST_WORD.search(end.string, max(end.start() - 5, 0), end.start())
    if end[0] != "." or last is None:
        return True
    word = last[0]
    initial = len(word) == 1 and word.lower() != word.upper()
    ordinal = len(word) <= 2 and word.isdigit() and lang in _DOTTED_ORDINALS
    return not (initial or ordinal or word in _ABBREVIATIONS)
