"""A wiki in local JSON Lines files. Titles are indexed on disk; texts are read when asked for."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.files import atomic, cache_folder
from isdg.core.fingerprints import file_stamp
from isdg.core.reading import decode, errors_in_file, unpacked
from isdg.core.store import text_key
from isdg.corpora.wikipedia.pages import Page, Wiki, tidy_title

log = logging.getLogger(__name__)

_MAX_LINE_BYTES = 64 * 2**20
_BOM = b"\xef\xbb\xbf"
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE pages (
        lang, title, redirect, disambiguation, links, file, offset, PRIMARY KEY (lang, title)
    );
    CREATE INDEX redirects ON pages (lang, redirect) WHERE redirect IS NOT NULL;
"""
_INSERT = """
    INSERT OR IGNORE INTO pages
    VALUES (:lang, :title, NULLIF(:redirect, ''), :disambiguation, :links, :file, :offset)
"""
_ONE = "SELECT * FROM pages WHERE lang = ? AND title = ?"


class DumpWiki(Wiki):
    """A wiki in `files`, which pairs each path with the language of its pages that name none."""

    def __init__(self, files: Sequence[tuple[str, Path]]) -> None:
        self._paths = [path for _, path in files]
        self._index = cache_folder() / "wikipedia" / "v2" / "dumps" / f"{_identity(files)}.sqlite"
        with _using_index(self._index):
            if not self._index.exists():
                _build_index(files, self._index)
            self._database = sqlite3.connect(self._index)
        self._database.row_factory = sqlite3.Row

    def close(self) -> None:
        self._database.close()

    def _pages(self, lang: str, titles: list[str], to: str | None) -> dict[str, Page]:
        for code in filter(None, (lang, to)):
            self._require(code)
        return {title: self._page(lang, title, to) for title in titles}

    def texts(self, lang: str, titles: Iterable[str]) -> dict[str, str]:
        texts = dict.fromkeys(titles, "")
        return texts | {record["title"]: record["text"] for record in self._records(lang, texts)}

    def archive(self, lang: str, prefix: str) -> dict[str, str]:
        self._require(lang)
        prefix = tidy_title(prefix)
        query = "SELECT title FROM pages WHERE lang = ? AND title >= ? AND title < ?"
        rows = self._select(query, lang, prefix, f"{prefix}\U0010ffff")
        records = self._records(lang, {self._page(lang, title, None).title for (title,) in rows})
        return dict(sorted((one["title"], one["wikitext"] or one["text"]) for one in records))

    def _page(self, lang: str, title: str, to: str | None) -> Page:
        passed, section = set(), False
        while (row := self._row(lang, title)) and row["redirect"]:
            if title in passed:
                return Page(title, "redirect-loop")
            passed.add(title)
            title, _, fragment = row["redirect"].partition("#")
            section = section or bool(fragment)
        if not row:
            return Page(title, "missing")
        if row["disambiguation"] or section:
            return Page(row["title"], "disambiguation" if row["disambiguation"] else "section")
        if to:
            return Page(row["title"], link=json.loads(row["links"]).get(to))
        redirects = self._select(
            "SELECT title FROM pages WHERE lang = ? AND redirect = ?", lang, row["title"]
        )
        return Page(row["title"], redirects=tuple(sorted(title for (title,) in redirects)))

    def _row(self, lang: str, title: str) -> sqlite3.Row | None:
        capitalised = title[:1].upper() + title[1:]
        rows = self._select(_ONE, lang, title) or self._select(_ONE, lang, capitalised)
        return rows[0] if rows else None

    def _records(self, lang: str, titles: Iterable[str]) -> Iterator[dict[str, Any]]:
        """Read the pages in file order, so that even a gzipped file takes one pass."""
        rows = (row for title in titles for row in self._select(_ONE, lang, title))
        places = sorted((row["file"], row["offset"]) for row in rows)
        for number, group in groupby(places, key=lambda place: place[0]):
            path = self._paths[number]
            with errors_in_file(path), path.open("rb") as raw, unpacked(raw) as file:
                for _, offset in group:
                    file.seek(offset)
                    yield _record(file.readline(_MAX_LINE_BYTES))

    def _require(self, lang: str) -> None:
        if not self._select("SELECT 1 FROM pages WHERE lang = ? LIMIT 1", lang):
            raise IsdgError(
                f"the dump has no page in the language {quoted(lang)}. "
                f'Add a file as --dump {lang}=FILE, or give its pages "lang": "{lang}".'
            )

    def _select(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with _using_index(self._index):
            return self._database.execute(statement, values).fetchall()


@contextmanager
def _using_index(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise IsdgError(
            f"cannot use the dump's index, {path}: {error}. Delete it if it is damaged, "
            "or set ISDG_CACHE to a folder on a local disk with free space."
        ) from error


def _identity(files: Sequence[tuple[str, Path]]) -> str:
    stamps = []
    for lang, path in files:
        with errors_in_file(path):
            if path.exists() and not path.is_file():
                raise IsdgError("a dump must be a file, since it is read twice. Name the files.")
            stamps.append([lang, file_stamp(path)])
    return text_key(json.dumps(stamps)).hex()


def _build_index(files: Sequence[tuple[str, Path]], index: Path) -> None:
    log.info("indexing the dump; later runs reuse the index")
    repeats, first = 0, ""
    with atomic(index) as scratch, closing(sqlite3.connect(scratch)) as database, database:
        database.executescript(_SCHEMA)
        for number, (lang, path) in enumerate(files):
            for record in _scan(path):
                record |= {"lang": record["lang"] or lang, "file": number}
                if not database.execute(_INSERT, record).rowcount:
                    repeats, first = repeats + 1, first or record["title"]
    if repeats:
        log.warning(
            f"warning: {repeats:,} pages repeat an earlier title and are ignored, first "
            f"{quoted(first)}. If the files differ in language, name each as LANG=FILE."
        )


def _scan(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each record, with its `offset` in the decompressed file."""
    with errors_in_file(path), path.open("rb") as raw, unpacked(raw) as file:
        offset = 0
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
            if line.removeprefix(_BOM).strip():
                try:
                    yield _record(line) | {"offset": offset}
                except IsdgError as error:
                    raise IsdgError(f"line {number} {error}") from None
            offset += len(line)


def _record(line: bytes) -> dict[str, Any]:
    """Check one line of a dump, and return its values as the index stores them."""
    row = _object(line)
    record = {key: row.get(key) or "" for key in ("title", "text", "wikitext", "lang", "redirect")}
    for key, value in record.items():
        if not isinstance(value, str):
            raise IsdgError(f'has a "{key}" that is not a string. Write it as one, or omit it.')
    if not (title := tidy_title(record["title"])):
        raise IsdgError('has no "title". Every page needs one.')
    # Other dumps have a list of the page's own links under this key.
    links = row["links"] if isinstance(row.get("links"), dict) else {}
    if not all(isinstance(link, str | None) for link in links.values()):
        raise IsdgError('has "links" of another form. Write them as {"de": "Title"}.')
    if row.get("disambiguation") not in (None, True, False):
        raise IsdgError('has a "disambiguation" that is neither true nor false. Correct it.')
    return record | {
        "title": title,
        "lang": record["lang"].strip().lower(),
        "redirect": tidy_title(record["redirect"]),
        "disambiguation": bool(row.get("disambiguation")),
        "links": json.dumps({code: link for code, link in links.items() if link}),
    }


def _object(line: bytes) -> dict[str, Any]:
    try:
        row = json.loads(decode(line), strict=False)
        if b"\\ud" in line or b"\\uD" in line:
            json.dumps(row, ensure_ascii=False).encode()
    except (IsdgError, UnicodeError):
        raise IsdgError("is not valid UTF-8. Save the dump as UTF-8, plain or gzipped.") from None
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise IsdgError(
            'is not a JSON object. A dump has one {"title": ..., "text": ...} on each line.'
        )
    return row
