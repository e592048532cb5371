"""Find the places where a text spells an answer."""

import re
import string
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from isdg.core.words.scripts import HAN, KOREAN_PARTICLES, UNSPACED
from isdg.core.words.splitting import Span

# The triviaqa scorer turns these characters into spaces.
_IGNORED = re.escape(string.punctuation + "‘’´")
_ARTICLE = r"(?<![^\W_]|[\u0300-\u036f])(?:a|an|the)(?![^\W_]|[\u0300-\u036f])"
_GAP = re.compile(rf"(?:[\s{_IGNORED}]|{_ARTICLE})*")
_SEPARATOR = re.compile(rf"[{_IGNORED}]|{_ARTICLE}")
_PART = re.compile(rf"[{HAN}]|[^\s{HAN}]+")

_LETTER = rf"[\p{{L}}\p{{N}}\p{{M}}--[{UNSPACED}]]"
_IN_WORD = rf"(?=\p{{M}})(?<=[\p{{L}}\p{{M}}])|(?<={_LETTER})(?={_LETTER})"
_INSIDE_WORD = regex.compile(_IN_WORD, regex.VERSION1)
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d")
# In Korean, particles may follow a word, and a counter such as 년 (year) may follow a number.
_KOREAN = re.compile(rf"{KOREAN_PARTICLES}(?!\w)|(?<=\d)[가-힣]")


def find_answers(text: str, aliases: Iterable[str], lang: str | None) -> list[Span]:
    """Find every whole-word occurrence of any alias, in text order. Occurrences may overlap.

    Case, ASCII punctuation and English articles are ignored, as by the triviaqa scorer. Word edges
    follow the script, whatever `lang` is, since a text may quote names in several.
    """
    folded = _fold(text)
    wanted = {_parts(alias) for alias in aliases} - {()}
    return sorted({span for parts in wanted for span in _occurrences(folded, parts)})


def find_spelled(text: str, answer: str, lang: str | None) -> list[Span]:
    """Find the whole-word occurrences that also have the answer's own articles and punctuation."""
    found = find_answers(text, [answer], lang)
    if not found:
        return []
    literal = (match.span(1) for match in re.finditer(f"(?=({re.escape(answer)}))", text, re.I))
    return [
        (start, end)
        for start, end in literal
        if any(
            (start == i or (start < i and _is_edge(text, start)))
            and (end == j or (j < end and _is_edge(text, end)))
            for i, j in found
        )
    ]


def _fold(text: str) -> str:
    """Put a text in lower case, with the same offsets and whatever a letter's neighbours are."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


@lru_cache(maxsize=1024)
def _parts(alias: str) -> tuple[str, ...]:
    """Split an alias into normalised words. Each Han character counts as a word."""
    normalised = _SEPARATOR.sub(" ", _fold(alias))
    return tuple(_PART.findall(normalised)) if any(map(str.isalnum, normalised)) else ()


def _occurrences(text: str, parts: tuple[str, ...]) -> Iterator[Span]:
    if not all(part in text for part in parts[1:]):
        return
    start = -1
    while (start := text.find(parts[0], start + 1)) >= 0:
        end = _follow(text, start + len(parts[0]), parts[1:])
        if end and _is_edge(text, start) and (_is_edge(text, end) or _KOREAN.match(text, end)):
            yield start, end


def _follow(text: str, position: int, parts: tuple[str, ...]) -> int | None:
    """Return where `parts` end if they are the next words of the text, or else None."""
    for part in parts:
        gap = _GAP.match(text, position)
        start = gap.end() if gap else position
        if not text.startswith(part, start) or _INSIDE_WORD.match(text, start):
            return None
        position = start + len(part)
    return position


def _is_edge(text: str, position: int) -> bool:
    return not (_INSIDE_WORD.match(text, position) or _INSIDE_NUMBER.match(text, position))
