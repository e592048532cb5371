"""Exact match and token F1, for any writing system or by the rules of SQuAD, MLQA and TriviaQA."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import regex

from isdg.core.errors import IsdgError
from isdg.core.schema import Example, ScorerName
from isdg.core.words.scripts import base_language

KINDS = ("answerable", "unanswerable")
"""SQuAD 2.0's HasAns and NoAns."""


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


_ENGLISH_ARTICLES = _any_word("a an the")
_MLQA_ARTICLES = {
    "ar": re.compile("ال"),
    "de": _any_word("ein eine einen einem eines einer der die das den dem des"),
    "en": _ENGLISH_ARTICLES,
    "es": _any_word("un una unos unas el la los las"),
    "hi": None,
    "vi": _any_word("của là cái chiếc những"),
    "zh": None,
}
_MLQA_HAN = re.compile("[\u4e00-\u9fa5]")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_DELETE_PUNCTUATION = str.maketrans("", "", string.punctuation)
_SPACE_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "‘’´", " "))

# Punctuation that stands in for a space, in Chinese, Japanese, Tibetan and Ethiopic.
_SEPARATOR = regex.compile(r"[、་༌፡]|，(?!\d)")
_UNSCORED = regex.compile(r"[\p{Punctuation}\p{Default_Ignorable_Code_Point}]")
_ARTICLE = regex.compile(_ENGLISH_ARTICLES.pattern)  # here a combining mark does not end a word
# Line_Break=SA is Thai, Lao, Khmer, Burmese and their neighbours, without their digits.
_CHARACTER_TOKEN = regex.compile(
    r"(?=[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Bopomofo}\p{Yi}\p{Line_Break=SA}])\X"
)
_KANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Hangul}]")


def score_answer(
    prediction: str, example: Example, scorer: ScorerName, lang: str | None
) -> tuple[float, float]:
    """Return exact match and F1, each from 0 to 1 and each the best over the gold answers.

    `lang` is the context's language. An unanswerable question scores 1 for a prediction that
    is empty once normalised and 0 for any other, as in SQuAD 2.
    """
    check_scorer(scorer, lang)
    if not example.labelled:
        raise IsdgError(f"question {example.id!r} has no gold answer, so it cannot be scored.")
    tokenise, language = _TOKENISERS[scorer], base_language(lang)
    if scorer == "unicode" and not language and _KANA_OR_HANGUL.search(example.question):
        language = "ja"  # Japanese and Korean have the same rules
    predicted = tokenise(prediction, language)
    if example.unanswerable:
        return float(not predicted), float(not predicted)
    golds = [tokenise(gold.text, language) for gold in example.answers]
    if not prediction:  # as in SQuAD 2, abstaining does not match a stray gold answer such as "."
        golds = [gold for gold in golds if gold] or golds
    return float(predicted in golds), max(_f1(predicted, gold) for gold in golds)


@dataclass
class Totals:
    """A set's running sums of exact match, F1 and questions, with a row for each of KINDS."""

    sums: list[list[float]] = field(default_factory=lambda: [[0.0] * 3 for _ in KINDS])

    def add(self, example: Example, exact_match: float, f1: float) -> None:
        for column, value in enumerate((exact_match, f1, 1)):
            self.sums[example.unanswerable][column] += value

    def means(self) -> dict[str, float]:
        """Return the set's exact match and F1 in percent, and each kind's if it has both."""
        exact_match, f1, questions = (sum(column) for column in zip(*self.sums, strict=True))
        means = {
            "exact_match": 100 * exact_match / (questions or 1),
            "f1": 100 * f1 / (questions or 1),
        }
        if all(questions for *_, questions in self.sums):
            for kind, (exact_match, f1, questions) in zip(KINDS, self.sums, strict=True):
                means[f"{kind}_exact_match"] = 100 * exact_match / questions
                means[f"{kind}_f1"] = 100 * f1 / questions
                means[f"{kind}_questions"] = int(questions)
        return means


def by_kind(scores: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Pick each kind's `exact_match`, `f1` and `questions` out of `Totals.means`, if there."""
    return {
        kind: {key: scores[f"{kind}_{key}"] for key in ("exact_match", "f1", "questions")}
        for kind in KINDS
        if f"{kind}_f1" in scores
    }


def check_scorer(scorer: ScorerName, lang: str | None) -> None:
    """Refuse a scorer that is not defined for a language."""
    if scorer not in _TOKENISERS:
        raise IsdgError(f"there is no scorer {scorer!r}. Choose one of {', '.join(_TOKENISERS)}.")
    if scorer == "mlqa" and base_language(lang) not in _MLQA_ARTICLES:
        fault = f"is not defined for {lang!r}" if lang else "needs the contexts' language"
        raise IsdgError(
            f"the mlqa scorer {fault}. Set `lang` to one of {', '.join(_MLQA_ARTICLES)}, "
            "or choose the unicode scorer."
        )


def _unicode_tokens(text: str, lang: str) -> list[str]:
    text = unicodedata.normalize("NFKC", _SEPARATOR.sub(" ", text)).replace("İ", "i").casefold()
    text = unicodedata.normalize("NFC", _UNSCORED.sub("", text.translate(_DELETE_PUNCTUATION)))
    text = _ARTICLE.sub(" ", text)
    if lang in ("ja", "ko"):  # JSQuAD and KorQuAD split digits and Latin words too; MLQA does not
        return regex.findall(r"\X", "".join(text.split()))
    return _CHARACTER_TOKEN.sub(r" \g<0> ", text).split()


def _squad_tokens(text: str, lang: str) -> list[str]:
    return _ENGLISH_ARTICLES.sub(" ", text.lower().translate(_DELETE_PUNCTUATION)).split()


def _mlqa_tokens(text: str, lang: str) -> list[str]:
    text = text.lower().translate(_DELETE_PUNCTUATION)
    text = "".join(char for char in text if not unicodedata.category(char).startswith("P"))
    if articles := _MLQA_ARTICLES[lang]:
        text = articles.sub(" ", text)
    return (_MLQA_HAN.sub(r" \g<0> ", text) if lang == "zh" else text).split()


def _triviaqa_tokens(text: str, lang: str) -> list[str]:
    text = _ENGLISH_ARTICLES.sub(" ", text.lower().translate(_SPACE_PUNCTUATION))
    return (_HAN.sub(r" \g<0> ", text) if lang == "zh" else text).split()


_TOKENISERS: dict[ScorerName, Callable[[str, str], list[str]]] = {
    "unicode": _unicode_tokens,
    "squad": _squad_tokens,
    "mlqa": _mlqa_tokens,
    "triviaqa": _triviaqa_tokens,
}


def _f1(predicted: list[str], gold: list[str]) -> float:
    shared = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared / (len(predicted) + len(gold)) if shared else 0.0
