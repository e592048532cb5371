"""Tell the published benchmarks from users' own files, for their languages and official scorers."""

import re
from collections.abc import Sequence
from pathlib import Path

from isdg.core.schema import ScorerName
from isdg.core.words.scripts import QUERY, base_language
from isdg.corpora.fields import Row

TYDI_NAMES = {
    "arabic": "ar",
    "bengali": "bn",
    "english": "en",
    "finnish": "fi",
    "indonesian": "id",
    "japanese": "ja",
    "korean": "ko",
    "russian": "ru",
    "swahili": "sw",
    "telugu": "te",
    "thai": "th",
}
_MLQA_LANGUAGES = {"ar", "de", "en", "es", "hi", "vi", "zh"}
_XQUAD_LANGUAGES = _MLQA_LANGUAGES | {"el", "ro", "ru", "th", "tr"}
_XQA_LANGUAGES = {"de", "en", "fr", "pl", "pt", "ru", "ta", "uk", "zh"}

_MLQA = re.compile(r"(?:dev|test)-context-([a-z]{2})-question-([a-z]{2})\.")
_XQUAD = re.compile(r"xquad\.([a-z]{2})\.json")
_TYDI = re.compile(r"tydiqa-goldp-(?:v1\.1-)?(?:train|dev)(?:-([a-z]+))?\.")
_TYDI_ID = re.compile(r"([a-z]+)--?\d{10,}-\d+")
_SQUAD = re.compile(r"(?:train|dev)-v(?:1\.1|2\.0)[.-]")


def named_languages(path: Path) -> tuple[str | None, str | None]:
    """Return the languages in a published name: the contexts', and the questions' if different."""
    if mlqa := _MLQA.match(path.name):
        return mlqa[1], mlqa[2] if mlqa[2] != mlqa[1] else None
    if xquad := _XQUAD.match(path.name):
        return xquad[1], None
    if tydi := _TYDI.match(path.name):
        return TYDI_NAMES.get(tydi[1]), None
    return None, None


def tydi_languages(ids: Sequence[str]) -> dict[str, str]:
    """Return the language of each id, if every id starts with a TyDi language's name."""
    if not all(id_.partition("-")[0] in TYDI_NAMES for id_ in ids):
        return {}
    return {id_: TYDI_NAMES[id_.partition("-")[0]] for id_ in ids}


def identify(
    path: Path, rows: Sequence[Row], lang: str | None
) -> tuple[ScorerName, tuple[str | None, str | None]]:
    """Return a file's default scorer, and the default languages of its contexts and questions."""
    named, first = named_languages(path), rows[0]
    if _MLQA.match(path.name) and named[0] in _MLQA_LANGUAGES:
        return "mlqa", named
    if _TYDI.match(path.name) or (_XQUAD.match(path.name) and named[0] in _XQUAD_LANGUAGES):
        return "squad", named
    is_table = {".csv", ".tsv", ".xlsx"} & {suffix.lower() for suffix in path.suffixes}
    tydi = not is_table and _TYDI_ID.fullmatch(str(first.get("id")))
    if tydi and tydi[1] in TYDI_NAMES and first.get("lang") in (tydi[1], TYDI_NAMES[tydi[1]]):
        return "squad", named
    # Sets in other languages borrow SQuAD's file names and MRQA's format.
    squad, in_english = _SQUAD.match(path.name), (lang or first.get("lang") or "en") == "en"
    if (squad or "aliases" in first) and in_english and _may_be_english(rows):
        return "squad", ("en" if squad else None, None)
    return "unicode", named


def xqa_scorer(questions: str, lang: str | None) -> ScorerName:
    """Choose XQA's scorer for cloze questions in its languages. `questions` is their JSON."""
    declared = re.search(r'"lang": "([^"]+)"', questions)
    base = base_language(declared[1] if declared else lang)
    return "triviaqa" if QUERY in questions and base in {"", *_XQA_LANGUAGES} else "unicode"


def _may_be_english(rows: Sequence[Row]) -> bool:
    """Text is not English if it is in another script, or is long and seldom has "the"."""
    sample = {str(row.get("context"))[:1000] for row in rows[:: max(1, len(rows) // 20)]}
    text = " ".join(sample).lower()
    words = text.split()
    is_ascii = len(text.encode("ascii", "ignore")) >= 0.8 * len(text)
    return is_ascii and (len(words) < 200 or words.count("the") >= 0.01 * len(words))
