"""F1 by kind of question, by length of answer and by length of context."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import regex

from isdg.core.words.scripts import base_language
from isdg.evaluation.runs import Record

QUESTION_TYPES = ("who", "when", "where", "how many", "why", "how", "what or which", "other")

# Each language has a pattern for each of QUESTION_TYPES but the last, separated by semicolons.
_QUESTION_WORDS = {
    "en": r"who|whom|whose;when|(what|which) (year|day|date);where;"
    r"how (many|much|long|old);why;how;what|which",
    "de": r"wer|we[mn]|wessen;wann|welchem jahr;wo|wohin|woher;"
    r"wie ?(viel|lang|alt)\w*;warum|weshalb|wieso;wie;was|welch\w+|wo\w+",
    "es": r"quién(es)?;cuándo|qué año;a?dónde;"
    r"cuánt[oa]s?;por qué;cómo;qué|cuál(es)?",
    "fr": r"qui;quand|quelle année;où;"
    r"combien;pourquoi;comment;que?|quoi|quel(le)?s?",
    "fi": r"kuka|ketkä|kene[nt];milloin|koska|minä vuonna;missä|mistä|minne|mihin;"
    r"(kuinka )?(mon[ti]|paljon)\w*;miksi;miten|kuinka;mikä|mitä|minkä|mitkä|millä",
    "ru": r"кто|кого|кому|кем;когда|каком году;где|куда|откуда;"
    r"скольк\w+;почему|зачем;как;что|че(го|м|му)|чём|как\w+",
    "el": r"ποιος|ποιον|ποιοι;πότε;πού;πόσ\w+;γιατί;πώς;τι|ποι\w+",
    "hi": r"कौन|किसने|किसे;कब;कहाँ|कहां;कितन\w+;क्यों;कैसे;क्या|किस\w*|कौन स\w+",
    "ar": "^من;متى;أين|اين;كم;لماذا;كيف;ما|ماذا|أي|اي",
    "ko": r"누[구가]\w*;언제\w*|몇 ?년\w*;어디\w*;"
    r"몇\w*|얼마\w*;왜;어떻게;무엇\w*|무슨|어느|어떤|뭐\w*",
    "zh": r"谁|誰;什么时候|何时|哪一?年;哪里|哪儿|何处;"
    r"多少|几;为什么|为何;如何|怎么|怎样;什么|哪",
}
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"(?={_UNSPACED})\X|(?:(?!{_UNSPACED})\S)+")


class Slice(NamedTuple):
    label: str
    questions: int
    f1: float


def breakdowns(records: Sequence[Record], question_lang: str | None) -> dict[str, list[Slice]]:
    return {
        "Question type": _slices(
            records, QUESTION_TYPES, lambda one: question_type(one.question, question_lang)
        ),
        "Answer length, words": _by_length(
            records, (0, 1, 2, 4, 9), lambda one: one.gold[0][0] if one.gold else ""
        ),
        "Context length, words": _by_length(records, (50, 100, 200, 400), lambda one: one.context),
    }


def question_type(question: str, lang: str | None) -> str:
    """The first question word decides the type. If two start together, the longer decides."""
    found = [
        (match.start(), -match.end(), kind)
        for kind, pattern in zip(QUESTION_TYPES, _patterns(lang), strict=False)
        if (match := pattern.search(question))
    ]
    return min(found)[2] if found else "other"


@cache
def _patterns(lang: str | None) -> list[regex.Pattern[str]]:
    base = base_language(lang or "en")
    patterns = _QUESTION_WORDS[base].split(";") if base in _QUESTION_WORDS else []
    edge = "" if base == "zh" else r"\b"
    return [regex.compile(f"{edge}(?:{words}){edge}", regex.I) for words in patterns]


def _by_length(
    records: Sequence[Record], bounds: Sequence[int], text_of: Callable[[Record], str]
) -> list[Slice]:
    """`bounds` holds the greatest length of each slice but the last."""
    lows = [0, *(bound + 1 for bound in bounds)]
    labels = [
        f"{a}–{b}" if a < b else str(b or "no answer") for a, b in zip(lows, bounds, strict=False)
    ]
    labels.append(f"{lows[-1]}+")
    return _slices(
        records, labels, lambda one: labels[bisect_left(bounds, len(_WORD.findall(text_of(one))))]
    )


def _slices(
    records: Iterable[Record], labels: Sequence[str], label_of: Callable[[Record], str]
) -> list[Slice]:
    groups: dict[str, list[float]] = {label: [] for label in labels}
    for record in records:
        groups[label_of(record)].append(record.f1 or 0.0)
    return [Slice(label, len(f1), 100 * fmean(f1)) for label, f1 in groups.items() if f1]
