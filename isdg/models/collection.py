"""A user's documents: read once, and kept while they stay the same."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.limits import check_unicode
from isdg.core.schema import Document
from isdg.corpora.documents import announce, read_with_warnings, stamp
from isdg.retrieval import stored

Documents = str | Path | Sequence[str] | Sequence[Path] | Mapping[str, str]
"""A folder or file; a list of texts, or of paths; or texts by name."""

COLLECTIONS_KEPT = 4
_FILE_NAME = re.compile(r"(?i)\S+\.(txt|md|rst|html?|pdf|docx?|jsonl?|[ct]sv|xlsx|parquet|gz)")


class Collections:
    """Turns `documents` into a tuple that can key an index. Only changed folders are read again."""

    def __init__(self) -> None:
        self._recent: LRUCache[object, tuple[Document, ...]] = LRUCache(COLLECTIONS_KEPT)
        self._lock = Lock()

    def __call__(self, given: Documents) -> tuple[Document, ...]:
        """A document's name is what the caller knows it by: an index or any key, too."""
        if isinstance(given, str | Path):
            given = [_existing(given)]
        if isinstance(given, Mapping):
            return _texts(dict(given), listed=False)
        items: list[Any] = list(given)
        if not items or not all(isinstance(item, Path) for item in items):
            return _texts(dict(enumerate(items)), listed=True)
        key = stamp(items)
        with self._lock:
            documents = self._recent.get(key)
        if documents is None:
            documents = _read(items, key)
            if key is not None:
                with self._lock:
                    self._recent[key] = documents
        return documents


def _read(paths: list[Path], stamped: object) -> tuple[Document, ...]:
    """A large collection is kept in one file, with what there is to say about it."""
    key = stored.stored_key(["files", stamped]) if stamped else None
    if key and (arrays := stored.load(key)):
        rows, notes = stored.from_array(arrays["files"])
        announce(notes)
        return tuple(Document(name, text, tuple(pages)) for name, text, pages in rows)
    documents, notes = read_with_warnings(paths)
    if key and sum(len(one.text) for one in documents) >= stored.MIN_CHARACTERS:
        rows = [(one.name, one.text, one.pages) for one in documents]
        stored.save(key, {"files": stored.to_array([rows, notes])})
    return tuple(documents)


def _texts(texts: dict[Any, Any], *, listed: bool) -> tuple[Document, ...]:
    """Check the texts, and make a document of each that is not blank."""
    for name, text in texts.items():
        if not isinstance(text, str):
            raise IsdgError(
                f"document {name!r} is not a string. Give `documents` a folder, a list of texts "
                "or of Paths, or a mapping from names to texts."
            )
        check_unicode(f"document {name!r}", text)
    if listed and (names := [x for x in texts.values() if _is_name(x)]):
        raise IsdgError(
            f"{quoted(names[0])} looks like the name of a file, but strings in a list are searched "
            "as texts. To read files, pass `Path`s: `documents=[Path(name) for name in names]`. "
            "To search such a text, pass a mapping from names to texts."
        )
    if not any(text.strip() for text in texts.values()):
        raise IsdgError("`documents` holds no text. Give at least one document that is not blank.")
    return tuple(Document(name, text) for name, text in texts.items() if text.strip())


def _is_name(text: str) -> bool:
    """Whether the text has a file's ending, or is an existing path. Nothing is opened."""
    if len(text) > 4096:
        return False
    exists = os.path.lexists if re.search(r"[/\\.]\w|\w/", text) else os.path.isdir
    return bool(_FILE_NAME.fullmatch(text)) or exists(text)


def _existing(given: str | Path) -> Path:
    try:
        if str(given).strip() and (path := Path(given).expanduser()).exists():
            return path
    except (OSError, ValueError, RuntimeError):  # a whole text is no valid path
        pass
    raise IsdgError(
        f"there is no folder or file {str(given)[:80]!r}. Check the path; to search one text, "
        "give it as the context."
    )
