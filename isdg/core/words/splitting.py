"""Find the words and punctuation marks of a text."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise

import regex

from isdg.core.words import scripts
from isdg.core.words.scripts import HAN, HIRAGANA, KATAKANA, QUERY, UNSPACED, base_language

Span = tuple[int, int]

# A word runs on through the signs in 3.14 and 1,000, Ukrainian's apostrophe, and invisible joiners.
_INNER = r"[.,](?<=\d.)(?=\d)|['’](?<=[Ѐ-ӿ].)(?=[Ѐ-ӿ])|[\u200c\u200d\xad]"
_RARE_LETTERS = "\U00010000-\U0001bfff\U0001d400-\U0001efff"  # beyond the basic plane
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PUNCTUATION = regex.compile(rf"{QUERY}|[^\s\p{{Cc}}\p{{Cf}}]\p{{M}}*")


def word_spans(text: str, lang: str | None) -> list[Span]:
    """Find the words of a text, without its punctuation."""
    return list(iter_word_spans(text, lang))


def iter_word_spans(text: str, lang: str | None) -> Iterator[Span]:
    text = _without_blanks(text)
    if _is_spaced(text):
        return map(re.Match.span, _spaced_word().finditer(text))
    return (
        span
        for start, words in _segment(text, lang)
        for span in pairwise(accumulate(map(len, words), initial=start))
    )


def split_words(text: str, lang: str | None) -> list[str]:
    """Return the text of each span of `word_spans`."""
    text = _without_blanks(text)
    if _is_spaced(text):
        return _spaced_word().findall(text)
    return [word for _, words in _segment(text, lang) for word in words]


def token_spans(text: str, lang: str | None) -> list[Span]:
    """Find the words and the punctuation marks of a text. `<Query>` is one mark."""
    tokens: list[Span] = []
    done = 0
    for start, end in [*word_spans(text, lang), (len(text), len(text))]:
        if text[done:start].strip():
            tokens.extend(mark.span() for mark in _PUNCTUATION.finditer(text, done, start))
        tokens.append((start, end))
        done = end
    return tokens[:-1]


def _without_blanks(text: str) -> str:
    return text.replace(QUERY, " " * len(QUERY))


def _is_spaced(text: str) -> bool:
    return text.isascii() or not _UNSPACED.search(text)


@cache
def _members(expression: str) -> str:
    """Spell out a Unicode class as ranges for `re`, which matches twice as fast as `regex`."""
    plane = "".join(map(chr, range(0x10000)))
    runs = regex.findall(f"[{expression}]+", plane, flags=regex.VERSION1)
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)


@cache
def _spaced_word() -> re.Pattern[str]:
    letters = _members(rf"\p{{L}}\p{{N}}--[{UNSPACED}]") + _RARE_LETTERS
    rest = "[" + letters + _members(r"\p{M}") + "]"
    return re.compile(f"[{letters}]{rest}*(?:(?:{_INNER}){rest}+)*")


@cache
def _any_word() -> re.Pattern[str]:
    """The pattern's only group matches a run of Han characters, which may be several words."""
    marks = _members(r"\p{M}")
    kinds = [
        f"([{HAN}]{{1,10000}})",  # jieba needs 250 bytes for each character of a run
        f"[{HIRAGANA}][{HIRAGANA}{marks}]*",
        f"[{KATAKANA}][{KATAKANA}{marks}]*",
        scripts.THAI_SYLLABLE,
        f"[{scripts.THAI}{scripts.LAO_BURMESE_KHMER}][{marks}]*",
        _spaced_word().pattern,
    ]
    return re.compile("|".join(kinds))


def _segment(text: str, lang: str | None) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of adjoining words, with the offset at which it starts."""
    for match in _any_word().finditer(text):
        yield match.start(), _han_cutter(lang)(match[0]) if match.lastindex else [match[0]]


@cache
def _han_cutter(lang: str | None) -> Callable[[str], list[str]]:
    if base_language(lang) == "ja":
        return _kanji_pairs
    import rjieba  # loads its dictionary

    return rjieba.cut


def _kanji_pairs(run: str) -> list[str]:
    """Most Sino-Japanese compounds are built of words of two characters."""
    return [run[start : start + 2] for start in range(0, len(run), 2)]
