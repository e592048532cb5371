"""Cut a text into the sentences that are translated, and put it together again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from isdg.core.words.scripts import base_language
from isdg.core.words.sentences import sentence_spans
from isdg.core.words.splitting import Span

_WITHIN_A_LINE = re.compile(r"[^\n\r\x85\u2028\u2029]*")
_BREAKS = (re.compile(r"[,;:]\s+|[，；：、]"), re.compile(r"\s+"))
_UNSPACED = ("ja", "zh")


@dataclass(frozen=True, slots=True)
class Pieces:
    """A text and its sentences, which cover all of it but white space and never cross a line."""

    text: str
    spans: tuple[Span, ...]

    @classmethod
    def cut(cls, text: str, lang: str) -> "Pieces":
        return cls(text, tuple(sentence_spans(text, lang)))

    @property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def replaced(self, sentences: Iterable[str], lang: str) -> "Pieces":
        """Put in other sentences, in the language `lang`, and keep the line breaks."""
        parts, spans, length, previous = [], [], 0, 0
        for (start, end), sentence in zip(self.spans, sentences, strict=True):
            gap = self.text[previous:start]
            if previous and _WITHIN_A_LINE.fullmatch(gap):
                gap = separator(lang)
            parts += [gap, sentence]
            length, previous = length + len(gap) + len(sentence), end
            spans.append((length - len(sentence), length))
        return Pieces("".join([*parts, self.text[previous:]]), tuple(spans))


def separator(lang: str) -> str:
    return "" if base_language(lang) in _UNSPACED else " "


def halves(sentence: str) -> Sequence[str]:
    """Cut a sentence near its middle: after a clause if possible, else after a word."""
    middle = len(sentence) // 2
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(sentence)]
        best = min(ends, key=lambda end: abs(end - middle), default=0)
        if abs(best - middle) <= middle // 2:
            middle = best
            break
    return [half.strip() for half in (sentence[:middle], sentence[middle:]) if half.strip()]
