"""XQA's format: `SPLIT.txt` holds the questions, and `SPLIT_doc.json` their documents by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.display import printable
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import language_code, selects
from isdg.core.reading import filled_lines, opening, parse_json
from isdg.core.schema import Gold
from isdg.corpora.benchmark_files import xqa_scorer
from isdg.corpora.fields import Row, as_name
from isdg.corpora.languages import folder_language
from isdg.corpora.offsets import Finding
from isdg.corpora.validation import BLANK_ANSWER, NO_DOCUMENTS, Content, Record, Source, json_row
from isdg.corpora.values import as_text, is_impossible

NO_ANSWER = "NULL"
QUESTIONS, DOCUMENTS = ".txt", "_doc.json"

_NAME = re.compile(r"(.+?)(\.txt|_doc\.json)(\.gz)?")
_CONTEXT_KEY = re.compile(r'"context"\s*:', re.IGNORECASE)
_OPENINGS = {
    QUESTIONS: re.compile(r'\{.*"question"\s*:'),
    DOCUMENTS: re.compile(r'\[.*"document"\s*:'),
}


@dataclass(frozen=True, slots=True)
class Split:
    name: str
    questions: Path
    documents: Path


def find_split(path: Path, lang: str | None = None, name: str | None = None) -> Split | None:
    """Find the split that a file is half of, or a folder's only split. Other formats give None.

    In a folder, `lang` picks a language's subfolder, and `name` one of several splits.
    """
    if path.is_dir():
        return _only_split(path, language_code(lang), name)
    if split := _paired(path):
        return split
    if (half := _NAME.fullmatch(path.name)) and _looks_like(half[2], opening(path)):
        other = half[1] + (DOCUMENTS if half[2] == QUESTIONS else QUESTIONS)
        raise IsdgError(
            f"{printable(path)} is one half of an XQA split, and {printable(other)} is missing. "
            "Put it in the same folder."
        )
    return None


def splits_in(folder: Path) -> list[Split]:
    halves = sorted(folder.glob(f"[!.]*{DOCUMENTS}*"), reverse=True)  # plain files win over gzip
    by_name = {split.name: split for split in map(_paired, halves) if split}
    return [by_name[name] for name in sorted(by_name)]


def subfolder_language(split: Split) -> str | None:
    """Return the language of the folder's name. A long code counts if the questions declare it."""
    name = split.questions.parent.name
    return folder_language(split.questions) or (
        name if f'"lang": "{name}"' in opening(split.questions) else None
    )


def source(split: Split, lang: str | None) -> Source:
    named = folder_language(split.questions)
    return Source(
        files=(split.questions, split.documents),
        records=partial(_records, split),
        scorer=xqa_scorer(opening(split.questions), lang or named),
        named=(named, None),
        streamed=True,
        open_domain=True,
    )


def _records(split: Split) -> Iterator[Record]:
    halves = filled_lines(split.questions), filled_lines(split.documents)
    fault = 'there is no object with a `question`. Write {"question": "...", "answers": ["..."]}.'
    for index, (asked, retrieved) in enumerate(zip_longest(*halves)):
        if asked is None:
            raise _unpaired(split.documents, retrieved[0], split.questions, index)
        if retrieved is None:
            raise _unpaired(split.questions, asked[0], split.documents, index)
        line, text = asked
        row = json_row(text, line, {"question"}, fault)
        row["question_lang"] = row.get("question_lang") or row.get("lang")
        read = partial(_content, row, split.documents, *retrieved)
        yield Record(f"{split.name}_{index}", row, read, line)


def _only_split(folder: Path, lang: str | None, name: str | None) -> Split | None:
    splits = splits_in(folder)
    if not splits:
        nested = [split for part in sorted(folder.glob("[!.]*/")) for split in splits_in(part)]
        languages = {split: subfolder_language(split) for split in nested}
        splits = [split for split in nested if lang and languages[split] == lang] or [
            split for split in nested if lang and selects(lang, languages[split] or "")
        ]
        if nested and not splits:
            known = printable(", ".join(sorted(set(filter(None, languages.values())))))
            hint = f", or set `lang` to one of {known}" if known else ""
            raise _several(folder, nested, hint)
    splits = [split for split in splits if split.name == name] or splits
    if len(splits) > 1:
        raise _several(folder, splits)
    return splits[0] if splits else None


def _several(folder: Path, splits: list[Split], hint: str = "") -> IsdgError:
    names = ", ".join(printable(split.questions.relative_to(folder)) for split in splits)
    return IsdgError(f"{printable(folder)} is a folder of XQA splits. Name one of {names}{hint}.")


def _paired(path: Path) -> Split | None:
    if not (name := _NAME.fullmatch(path.name)):
        return None
    halves = []
    for ending in (QUESTIONS, DOCUMENTS):
        packings = [name[3] or ""] if ending == name[2] else [name[3] or "", "", ".gz"]
        places = (path.with_name(name[1] + ending + packing) for packing in packings)
        if not (half := next((place for place in places if place.is_file()), None)):
            return None
        halves.append(half)
    return Split(name[1], *halves)


def _looks_like(ending: str, text: str) -> bool:
    return bool(_OPENINGS[ending].match(text)) and not _CONTEXT_KEY.search(text)


def _unpaired(longer: Path, line: int, shorter: Path, count: int) -> IsdgError:
    return IsdgError(
        f"{printable(longer)}: line {line} has no partner in {printable(shorter)}, which ends "
        f"after {count:,} lines of data. The two files need a line for each question; "
        "check that both were written in full."
    )


def _document_rows(path: Path, line: int, text: str) -> list[dict[str, Any]]:
    try:
        value = parse_json(text, line)
    except QuestionError as error:
        raise QuestionError(error.kind, f"in {printable(path.name)}, {error}") from None
    if not isinstance(value, list) or not all(
        isinstance(item, dict) and isinstance(item.get("document", False), str | None)
        for item in value
    ):
        raise QuestionError(
            "bad-row",
            f"its partner, line {line} of {printable(path.name)}, is not a list of objects with a "
            '`document` text. Write [{"document": "..."}, ...].',
        )
    return value


def _content(row: Row, path: Path, line: int, text: str, repairs: list[Finding]) -> Content:
    """Join a question's row with `text`, its line in the file of documents."""
    documents = _document_rows(path, line, text)
    question = as_text("question", row["question"])
    limits.check_question(question)
    contexts = tuple(document["document"] or "" for document in documents) or ("",)
    for number, context in enumerate(contexts, 1):
        limits.check_unicode(f"text of document {number}", context)
    if not any(context.strip() for context in contexts):
        repairs.append(NO_DOCUMENTS)
    names = [as_name(document.get("document_id")) for document in documents]
    sources = tuple(name or str(i) for i, name in enumerate(names)) if any(names) else ()
    return Content(question, contexts, *_labels(row, repairs), sources)


def _labels(row: Row, repairs: list[Finding]) -> tuple[tuple[Gold, ...], bool]:
    """Return the answers, and whether the question is unanswerable."""
    value = row.get("answers", [])
    stated = [as_text("answers", item) for item in (value if isinstance(value, list) else [value])]
    texts = [text for text in stated if text.strip()]
    if 0 < len(texts) < len(stated):
        repairs.append(BLANK_ANSWER)
    limits.check_unicode("answer", "".join(texts))
    flag = is_impossible(row)
    answers = tuple(Gold(text) for text in texts if text != NO_ANSWER or flag is False)
    return answers, bool(flag or (texts and not answers))
