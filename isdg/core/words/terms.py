"""The terms by which BM25 and tf-idf compare texts: folded, stemmed, and without stop words."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, filterfalse
from operator import add
from unicodedata import normalize

from Stemmer import Stemmer

from isdg.core.words.scripts import QUERY, THAI, THAI_SYLLABLE, UNSPACED_BUT_THAI, base_language
from isdg.core.words.splitting import split_words
from isdg.core.words.vocabulary import stop_words

_KNOWN_TOKENS, _KNOWN_LENGTH = 100_000, 40
_RUN = re.compile(f"([{THAI}]+|[{UNSPACED_BUT_THAI}]+|[가-힣]+)")
_THAI_UNIT = re.compile(f"{THAI_SYLLABLE}|[{THAI}]")
_LETTER = re.compile(r"\w")
_DIGIT = re.compile(r"(?![0-9])\d")
_TURKIC = ("tr", "az")
_TURKISH_ENDING = re.compile(r"(?<=\w)['’]\w+")
# Accents of Latin, Greek and Cyrillic letters, Hebrew's and Arabic's optional vowels, the hamza on
# a letter, the Indic nukta, and what is invisible. The other combining marks spell the word.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c\u09bc\u0a3c\xad\u200c\u200d]"
    "(?<!и\u0306)"  # й is a letter of its own
)
_VARIANTS = str.maketrans(
    {"ı": "i", "ł": "l", "ø": "o", "æ": "ae", "œ": "oe", "ґ": "г"}
    | dict(zip("ٱةۀہەىیےک", "اههههيييك", strict=True))  # Arabic, Persian and Urdu
    | dict(zip("ँॅॉऑीूईऊ", "ंेोओिुइउ", strict=True))  # Devanagari
)
# A nasal before a consonant is also written as a dot: हिन्दी and हिंदी.
_NASAL = re.compile("[ङञणन]्(?=[क-भ])|म्(?=[पफबभ])")
_STEMMER_OF_LANGUAGE = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}
_STEMMER_OF_SCRIPT = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "TAMIL": "ta",
}


def index_terms(text: str, lang: str | None) -> Iterator[str]:
    """Yield a text's terms. Without a language, each word's script chooses its stemmer."""
    tokens = text.replace(QUERY, " ").split()
    return chain.from_iterable(map(_known(base_language(lang)).__getitem__, tokens))


class _KnownTokens(dict[str, Iterable[str]]):
    """Caches the terms of short tokens. It is faster than `lru_cache`, and as safe with threads."""

    def __init__(self, lang: str) -> None:
        self._lang = lang

    def __missing__(self, token: str) -> Iterable[str]:
        terms: Iterable[str] = chain.from_iterable(_terms(token, self._lang))
        if len(token) <= _KNOWN_LENGTH:
            if len(self) >= _KNOWN_TOKENS:
                self.clear()
            self[token] = terms = tuple(terms)
        return terms


_known = lru_cache(maxsize=4)(_KnownTokens)


def _terms(token: str, lang: str) -> Iterator[Iterable[str]]:
    """Yield the terms of each stretch of one kind of script. `token` holds no white space."""
    stop, token = stop_words(lang), _normalized(token, lang)
    for number, part in enumerate(() if token in stop else _RUN.split(token)):
        if number % 2:
            yield map(sys.intern, filterfalse(stop.__contains__, _grams(part)))
        elif _LETTER.search(part):
            yield from (_stems(word, lang) for word in split_words(part, lang) if word not in stop)


def _normalized(token: str, lang: str) -> str:
    """Put a token in lower case, with letters of the usual width and ASCII digits."""
    if token.isascii() and lang not in _TURKIC:
        return token.lower()
    # NFKC takes Thai's and Lao's vowel "am" apart, and spells out ™ as part of the word.
    token = normalize("NFKC", token.replace("™", " "))
    token = token.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    if lang in _TURKIC:
        token = _TURKISH_ENDING.sub("", token).replace("I", "ı")
    token = _DIGIT.sub(lambda digit: str(int(digit[0])), token)
    return token.replace("İ", "i").replace("٫", ".").replace("٬", ",").lower()


def _grams(run: str) -> Iterator[str]:
    """Cut unspaced text into its characters or Thai syllables, and their adjacent pairs.

    A Korean word has its endings attached, so only its first syllable is a term on its own.
    """
    units = _THAI_UNIT.findall(run) if _THAI_UNIT.match(run) else run
    return chain(run[0] if "가" <= run[0] <= "힣" else units, map(add, units, units[1:]))


def _stems(word: str, lang: str) -> list[str]:
    """Return the stem that a word's spellings share, and a second if its ending has an accent."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    stems = [folded := _folded(word)]
    with suppress(KeyError):  # there is no stemmer for the language
        # A stemmer has state, so threads cannot share one. Making one takes under a microsecond.
        stemmer = Stemmer(_STEMMER_OF_LANGUAGE.get(lang, lang) or _STEMMER_OF_SCRIPT[script], 0)
        stems = [stemmer.stemWord(folded) or folded]
        if script == "LATIN" and folded != word:
            stems.append(_folded(stemmer.stemWord(word)))
    return [stem for stem in dict.fromkeys(stems) if stem]


def _folded(word: str) -> str:
    if word.isascii():
        return word
    bare = _OPTIONAL.sub("", normalize("NFD", word.casefold())).translate(_VARIANTS)
    return normalize("NFC", _NASAL.sub("ं", bare))
