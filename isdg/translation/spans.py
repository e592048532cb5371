"""Find an answer's place in a translated context.

Sentences are translated one by one, so only those that held the answer are searched.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from isdg.core.schema import Gold
from isdg.core.words.answers import find_answers, find_spelled
from isdg.core.words.splitting import Span
from isdg.translation.pieces import Pieces
from isdg.translation.translator import Translator

Route = Literal["translation", "markers", "untranslated", "marked_sentence", "first_occurrence"]

# What is put around an answer, and the characters that a model may turn it into.
_MARKERS = (('"', '"', re.compile('["„“”«»「」]')), ("[", "]", re.compile(r"[\[\]【】]")))


class Placed(NamedTuple):
    """A translated context, the answer in it and then its alias, and how the answer was found."""

    context: str
    answers: tuple[Gold, ...]
    route: Route


@dataclass(slots=True)
class _Search:
    """The search for one answer. Each triple is the text before, in and after a span.

    source: its sentences, split at the answer
    target: the translated context, split at those sentences
    marked: their translation with markers around the answer, split at the markers
    """

    source: tuple[str, str, str]
    target: tuple[str, str, str]
    langs: tuple[str, str]
    translation: str = ""
    marked: tuple[str, str, str] | None = None

    def find(self, text: str) -> Span | None:
        """Find the text in the translation. Of several, take the nth if the answer was the nth."""
        found = _occurrences(self.target[1], text, self.langs[1])
        if len(found) < 2:
            return found[0] if found else None
        before, answer, _ = self.source
        original = _occurrences("".join(self.source), answer, self.langs[0])
        ranks = [rank for rank, (_, end) in enumerate(original) if end > len(before)]
        return found[ranks[0]] if ranks and len(original) == len(found) else None

    def place(self, *, rewrite: bool) -> Placed | None:
        texts: dict[Route, str] = {
            "translation": self.translation,
            "markers": self.marked[1] if self.marked else "",
            "untranslated": self.source[1],
        }
        for route, text in texts.items():
            if span := self.find(text):
                return self._placed(self.target[1], span, route)
        if self.marked and rewrite:
            before, answer, _ = self.marked
            span = len(before), len(before + answer)
            return self._placed("".join(self.marked), span, "marked_sentence")
        for text in texts.values():
            if found := _occurrences(self.target[1], text, self.langs[1]):
                return self._placed(self.target[1], found[0], "first_occurrence")
        return None

    def _placed(self, sentences: str, span: Span, route: Route) -> Placed:
        before, _, after = self.target
        texts = {sentences[slice(*span)]: span[0]}
        for start, end in _occurrences(sentences, self.source[1], self.langs[1])[:1]:
            texts.setdefault(sentences[start:end], start)
        answers = tuple(Gold(text, len(before) + start) for text, start in texts.items())
        return Placed(before + sentences + after, answers, route)


def place_answers(
    answers: Sequence[tuple[Gold, Pieces, Pieces]], translator: Translator, *, rewrite: bool
) -> list[Placed | None]:
    """Place each (answer, its context, that context's translation). A lost answer gives None.

    With `rewrite`, a sentence may be replaced by the translation that it got with markers in it.
    """
    searches = [_search(*one, (translator.source, translator.target)) for one in answers]
    translations = translate_answers([search.source[1] for search in searches], translator)
    for search, translation in zip(searches, translations, strict=True):
        search.translation = translation
    unsure = [search for search in searches if not search.find(search.translation)]
    for opening, closing, marks in _MARKERS:
        free = [s for s in unsure if not s.marked and not marks.search("".join(s.source))]
        marked = [f"{s.source[0]}{opening}{s.source[1]}{closing}{s.source[2]}" for s in free]
        for search, text in zip(free, translator.translate(marked), strict=True):
            parts = marks.split(text)
            if len(parts) == 3 and parts[1].strip():
                search.marked = parts[0], parts[1].strip(), parts[2]
    return [search.place(rewrite=rewrite) for search in searches]


def translate_answers(answers: Sequence[str], translator: Translator) -> list[str]:
    """Translate answers, and drop the full stop that a model adds as if to a sentence."""
    return [
        text if answer.rstrip().endswith((".", "。")) else text.rstrip(".。") or text
        for answer, text in zip(answers, translator.translate(answers), strict=True)
    ]


def _search(gold: Gold, context: Pieces, translated: Pieces, langs: tuple[str, str]) -> _Search:
    start = context.text.find(gold.text) if gold.start is None else gold.start
    end = start + len(gold.text)
    held = [i for i, span in enumerate(context.spans) if span[0] < end and start < span[1]]
    left, right = context.spans[held[0]][0], context.spans[held[-1]][1]
    source = context.text[left:start], gold.text, context.text[end:right]
    left, right = translated.spans[held[0]][0], translated.spans[held[-1]][1]
    target = translated.text[:left], translated.text[left:right], translated.text[right:]
    return _Search(source, target, langs)


def _occurrences(text: str, answer: str, lang: str) -> list[Span]:
    """Find the answer as whole words, with its articles and signs (50%) if the text has them."""
    return find_spelled(text, answer, lang) or find_answers(text, [answer], lang)
