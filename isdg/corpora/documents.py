"""Collections of documents, from folders, single files, JSON Lines or the contexts of a corpus."""

import logging
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from isdg.core import limits
from isdg.core.digests import text_digest
from isdg.core.display import first_few, printable
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.files import locate
from isdg.core.languages import language_code, selects
from isdg.core.progress import progress
from isdg.core.reading import (
    decode,
    errors_in_file,
    is_blank,
    json_lines,
    opening,
    parse_json,
    read_bytes,
    read_text,
)
from isdg.core.schema import Document
from isdg.corpora import xqa
from isdg.corpora.benchmark_files import named_languages
from isdg.corpora.corpus import Corpus, open_corpus
from isdg.corpora.extraction import EXTRACTORS, FORMAT, Extracted, extract
from isdg.corpora.fields import as_name
from isdg.corpora.languages import folder_language, warn_of_other_language

log = logging.getLogger(__name__)

_NAMED = 5
_SETTLED_NS = 2 * 10**9  # the coarsest clock of a file system
_TEXT = (".txt", ".text", ".rst", *EXTRACTORS)
_OTHER_DOCUMENTS = (".doc", ".odt", ".rtf", ".pages", ".epub", ".ppt", ".pptx")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
_TEXT_KEYS = ("text", "document", "contents", "context")
_NAME_KEYS = ("name", "title", "document_id", "id", "_id")
_QUESTION_KEY = re.compile(r'(?<!\\)"(question(.?text)?|qas|paragraphs)"\s*:', re.IGNORECASE)


def read_documents(paths: Sequence[str | Path], *, lang: str | None = None) -> list[Document]:
    """The distinct documents of folders, single files, JSON Lines and corpora, in the order given.

    A document's file that cannot be read is named in a warning, and the others are read.
    `lang` selects among the questions of a corpus, as in `read_corpus`, and among a folder's XQA
    subfolders. A file whose name or folder says another language is read, with a warning.
    """
    return read_with_warnings(paths, lang=lang)[0]


def read_with_warnings(
    paths: Sequence[str | Path], *, lang: str | None = None
) -> tuple[list[Document], list[str]]:
    """The documents of `read_documents`, and the warnings that it has logged."""
    lang = language_code(lang)
    notes: list[str] = []
    files: list[tuple[Path, str]] = []
    for given in paths:
        named = _files(locate(given), lang, notes)
        warn_of_other_language((path for path, _ in named), lang)
        files += named
    uses = Counter(name for _, name in files)
    found: list[Document] = []
    for path, name in progress("Reading", files, unit="files"):
        try:
            found += _read(path, as_name(name if uses[name] == 1 else str(path)), lang, notes)
        except IsdgError as error:
            if len(files) == 1 or _suffix(path) in _JSON + _TABLES or not os.path.lexists(path):
                raise
            notes.append(f"left out {error}")
    documents = distinct(found)
    if documents and (blank := [one.name for one in found if is_blank(one.text)]):
        notes.append(f"left out documents that are blank: {_some(blank)}.")
    announce(notes)
    if paths and not documents:
        raise IsdgError(
            f"{', '.join(map(printable, paths))}: there is no document with text. Name files "
            f"({', '.join(_TEXT)}), a folder of them, or JSON Lines with a `text` on each line."
        )
    return documents, notes


def announce(notes: list[str]) -> None:
    for note in notes:
        log.warning(f"warning: {note}")


def stamp(paths: Sequence[Path]) -> tuple[object, ...] | None:
    """A key that changes whenever the documents of `paths` do. No file is opened.

    There is no key if a file is gone, or is so new that another edit might not change its times.
    """
    files: list[str] = []
    for path in map(locate, paths):
        if path.is_dir():
            files += _walk(path, {*path.resolve().parents}, defaultdict(list))
        elif _suffix(path) in (".txt", ".json") and (split := xqa.find_split(path)):
            files += [str(split.questions), str(split.documents)]
        else:
            files.append(str(path))
    try:
        facts = [(s.st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_ino) for s in map(os.stat, files)]
    except OSError:
        return None
    changed = max(facts, default=(0,))[0]
    return (FORMAT, *paths, *files, *facts) if time.time_ns() - changed > _SETTLED_NS else None


def stated_languages(paths: Sequence[str | Path], lang: str) -> set[str | None]:
    """The languages that the files' names, folders or rows state. None stands for no language."""
    stated = set()
    for given in map(locate, paths):
        for path, _ in _files(given, lang, []):
            has_rows = _suffix(path) in _JSON or xqa.find_split(path)
            declared = lang if has_rows and f'"lang": "{lang}"' in opening(path) else None
            stated.add(declared or named_languages(path)[0] or folder_language(path))
    return stated


def corpus_documents(corpus: Corpus) -> Iterator[Document]:
    """Every context, under its source's name or else the file's."""
    previous = None
    for example in corpus:
        if example.contexts != previous:
            names = example.sources or [as_name(corpus.path.name)] * len(example.contexts)
            yield from map(Document, names, example.contexts)
        previous = example.contexts


def distinct(documents: Iterable[Document]) -> list[Document]:
    """Drop blank and repeated texts. A name that is taken gets a number: `Lima (2)`."""
    kept: dict[str, Document] = {}
    uses: Counter[str] = Counter()
    for document in documents:
        if is_blank(document.text) or (key := text_digest(document.text)) in kept:
            continue
        name = document.name
        while uses[name]:
            uses[document.name] += 1
            name = f"{document.name} ({uses[document.name]})"
        uses[name] = 1
        kept[key] = replace(document, name=name)
    return list(kept.values())


def _files(path: Path, lang: str | None, notes: list[str]) -> list[tuple[Path, str]]:
    """Each file to read, with its short name."""
    if not path.is_dir():
        return [(path, path.name)]
    left_out: dict[str, list[Path]] = defaultdict(list)
    files = sorted(map(Path, _walk(path, {*path.resolve().parents}, left_out)))
    folders = dict.fromkeys(file.parent for file in files)
    splits = [split for folder in folders for split in xqa.splits_in(folder)]
    halves = {half for split in splits for half in (split.questions, split.documents)}
    wanted = {file for file in files if file not in halves and _suffix(file) in _TEXT}
    kinds = f"files in a format that is not read (the formats are {', '.join(_TEXT)} and XQA's)"
    left_out[kinds] = [file for file in files if file not in wanted and file not in halves]
    for split in splits:
        declared = None if split.questions.parent == path else xqa.subfolder_language(split)
        if lang and declared and not selects(lang, declared):
            left_out[f"XQA splits that are not in {lang}"].append(split.questions)
        else:
            wanted.add(split.questions)
    for reason, entries in left_out.items():
        if names := [entry.relative_to(path).as_posix() for entry in entries]:
            notes.append(f"{printable(path)}: left out {reason}: {_some(names)}.")
    return [(file, file.relative_to(path).as_posix()) for file in files if file in wanted]


def _walk(folder: Path, seen: set[Path], left_out: dict[str, list[Path]]) -> Iterator[str]:
    """The files at any depth. Links are followed, except to the folders in `seen`."""
    seen.add(folder.resolve())
    with errors_in_file(folder):  # links last, so that a folder is read under its own name
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    for entry in entries:
        # Only a link is asked again, since a `Path` for each file costs more than the listing.
        target = Path(entry) if entry.is_symlink() else entry
        if entry.name.startswith("."):
            reason = "what is hidden"
        elif entry.name.startswith("~$"):
            reason = "Word's lock files"
        elif target.is_file():
            yield entry.path
            continue
        elif not target.is_dir():
            reason = "broken links and special files"
        elif Path(entry).resolve() in seen:
            reason = "links to a folder that is read or lies above"
        elif not os.access(entry, os.R_OK | os.X_OK):
            reason = "folders that you may not read"
        else:
            yield from _walk(Path(entry), seen, left_out)
            continue
        left_out[reason].append(Path(entry))


def _some(names: list[str]) -> str:
    return first_few(map(printable, names), _NAMED)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix.partition("#")[0]  # book.xlsx#Sheet


def _read(path: Path, name: str, lang: str | None, notes: list[str]) -> Iterable[Document]:
    suffix = _suffix(path)
    if suffix in _JSON and not xqa.find_split(path) and not _QUESTION_KEY.search(opening(path)):
        return _listed(path, name)
    if suffix in _JSON + _TABLES or xqa.find_split(path):
        return corpus_documents(open_corpus(path, lang=lang, articles=True, any_ids=True))
    with errors_in_file(path):
        return [_single(read_bytes(path), name, suffix, notes)]


def _single(data: bytes, name: str, suffix: str, notes: list[str]) -> Document:
    suffix = ".pdf" if data.startswith(b"%PDF-") else suffix
    if suffix in _OTHER_DOCUMENTS:
        raise IsdgError(f"{suffix} files are not read. Save it as PDF or .docx.")
    found = extract(data, suffix) if suffix in EXTRACTORS else Extracted(decode(data))
    text, pages, scans, garbled = found
    if "\0" in text:
        raise IsdgError("it is not a text file. Save its text as UTF-8.")
    if scans:
        notes.append(
            f"{printable(name)}: left out pages that are drawings or scans, without text: "
            f"{_some([*map(str, scans)])}. An OCR program can add their text."
        )
    if garbled:
        notes.append(
            f"{printable(name)}: some text could not be recovered on these pages: "
            f"{_some([*map(str, garbled)])}. An unknown glyph is shown as U+FFFD. "
            "Use the file that the PDF was made from, or an OCR program."
        )
    return Document(name, text, tuple(pages))


def _listed(path: Path, name: str) -> Iterator[Document]:
    """The documents of JSON Lines, or of one JSON list."""
    unit, rows = "on line", json_lines(path)
    if opening(path).startswith("["):
        with errors_in_file(path):
            unit, rows = "in item", enumerate(parse_json(read_text(path)), 1)
    for number, row in rows:
        try:
            yield _document(row, f"{name}:{number}")
        except QuestionError as error:
            raise IsdgError(f"{printable(path)}: {unit} {number}, {error}") from None


def _document(row: Any, default_name: str) -> Document:
    row = row if isinstance(row, dict) else {"text": row}
    text = next((row[key] for key in _TEXT_KEYS if isinstance(row.get(key), str)), None)
    if text is None:
        raise QuestionError(
            "bad-field", 'a document has no `text`. Write {"name": "...", "text": "..."}.'
        )
    limits.check_unicode("text", text)
    names = (as_name(row.get(key)) for key in _NAME_KEYS)
    return Document(next(filter(None, names), default_name), text)
