"""The interface that the API client and a dump share, and the rules for titles and codes."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from isdg.core.languages import language_code

Fault = Literal["missing", "invalid", "disambiguation", "redirect-loop", "section"]

_GAPS = re.compile(r"[\s_]+")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_ILLEGAL = re.compile(r"[<>\[\]|{}\x00-\x1f\x7f\ud800-\udfff]")
_BRACKET = re.compile(r" \([^()]*\)$")
_HEADING = re.compile(r"==.*==")
_MAX_TITLE_BYTES = 255
# The wikis whose code is not that of their language.
_LANGUAGES = {
    "als": "gsw",
    "bat-smg": "sgs",
    "be-tarask": "be",
    "be-x-old": "be",
    "cbk-zam": "cbk",
    "fiu-vro": "vro",
    "map-bms": "jv",
    "nrm": "nrf",
    "roa-rup": "rup",
    "roa-tara": "nap",
    "simple": "en",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}


@dataclass(frozen=True, slots=True)
class Page:
    """The page that a title leads to. It is an article of its own unless it has a `fault`.

    redirects: the titles that lead to the whole article
    link:      the article's title in the other language that was asked for
    """

    title: str
    fault: Fault | None = None
    redirects: tuple[str, ...] = ()
    link: str | None = None


class Wiki(ABC):
    """The editions of one wiki, by language code."""

    def pages(self, lang: str, titles: Iterable[str], *, to: str | None = None) -> dict[str, Page]:
        """Find each title's page, with its link into the language `to` or else its redirects."""
        names = {title: tidy_title(title) for title in titles}
        faults = {name: _fault_of(name) for name in names.values()}
        found = self._pages(lang, [name for name, fault in faults.items() if not fault], to)
        return {title: found.get(name) or Page(name, faults[name]) for title, name in names.items()}

    @abstractmethod
    def _pages(self, lang: str, titles: list[str], to: str | None) -> dict[str, Page]:
        """Find the pages of titles that are tidy, legal and distinct."""

    @abstractmethod
    def texts(self, lang: str, titles: Iterable[str]) -> dict[str, str]:
        """Return the plain text of each article, by the title that its `Page` has."""

    @abstractmethod
    def archive(self, lang: str, prefix: str) -> dict[str, str]:
        """Return the wikitext of every page whose title starts with `prefix`, in order of title."""

    @abstractmethod
    def close(self) -> None: ...


def corpus_language(code: str) -> str:
    """Return the language of a wiki's code, or raise IsdgError if the code names none."""
    return language_code(_LANGUAGES.get(code, code)) or code


def paragraphs(text: str, title: str) -> list[str]:
    """Return an article's lines, without headings or the title that some dumps put on top."""
    lines = [line for raw in text.splitlines() if (line := raw.strip())]
    if lines and tidy_title(lines[0]) == title:
        del lines[0]
    return [line for line in lines if not _HEADING.fullmatch(line)]


def tidy_title(title: str) -> str:
    """Apply the part of MediaWiki's normalisation that is the same on every wiki."""
    return _GAPS.sub(" ", _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", title))).strip()


def without_bracket(title: str) -> str:
    """Turn `Wren (ship)` into `Wren`."""
    return _BRACKET.sub("", title)


def _fault_of(title: str) -> Fault | None:
    if not title or _ILLEGAL.search(title) or len(title.encode()) > _MAX_TITLE_BYTES:
        return "invalid"
    return "section" if "#" in title else None
