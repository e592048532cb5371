"""The key-value store of parses, translations and a wiki's replies: files that never change.

Nothing is locked, appended to or deleted, so any number of processes and machines may share it.

    KIND/IDENTITY/chunks/RANDOM.chunk    a batch of records
    KIND/IDENTITY/singles/KE/KEY.chunk   one record, found by name

Small batches are stored singly so that no number of them slows later look-ups.
"""

import hashlib
import json
import os
import sqlite3
import uuid
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isdg.core.chunks import ROW, read_records, read_rows, write_chunk
from isdg.core.files import cache_folder

_MIN_CHUNK_RECORDS = 8


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]


class Store:
    """Bytes by `text_key`. `kind` is a folder in the cache, and `identity` says what made them."""

    def __init__(self, kind: str, identity: str) -> None:
        self._folder = cache_folder() / kind / text_key(identity).hex()

    def read(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Each key that has an intact record, once, with that record."""
        missing = set(keys)
        for find in (self._chunks, self._singles):
            for path, rows in find(missing):
                for key, record in read_records(path, rows):
                    if key in missing:
                        missing.remove(key)
                        yield key, record

    def write(self, records: Mapping[bytes, bytes]) -> None:
        if len(records) >= _MIN_CHUNK_RECORDS:
            write_chunk(self._folder / "chunks" / f"{uuid.uuid4().hex}.chunk", records)
        else:
            for key, record in records.items():
                write_chunk(self._single(key), {key: record})

    def _chunks(self, keys: set[bytes]) -> list[tuple[Path, NDArray[np.void]]]:
        """The chunks that list any of the keys, with the rows that do."""
        folder = self._folder / "chunks"
        names = sorted(name for name in _list(folder) if name.endswith(".chunk"))
        tables = [_table(str(folder), name) for name in names]
        rows = np.frombuffer(b"".join(tables), ROW)
        wanted = np.frombuffer(b"".join(keys), "<u8")[::2]
        hits = np.flatnonzero(np.isin(rows["key"][:, 0], wanted))
        ends = np.cumsum([len(table) // ROW.itemsize for table in tables])
        owners, firsts = np.unique(np.searchsorted(ends, hits, side="right"), return_index=True)
        groups = np.split(rows[hits], firsts)[1:]
        return [(folder / names[owner], group) for owner, group in zip(owners, groups, strict=True)]

    def _singles(self, keys: set[bytes]) -> list[tuple[Path, NDArray[np.void]]]:
        folder = self._folder / "singles"
        prefixes = {key[:1].hex() for key in keys}.intersection(_list(folder))
        present = {name for prefix in prefixes for name in _list(folder / prefix)}
        paths = [self._single(key) for key in keys if f"{key.hex()}.chunk" in present]
        return [(path, read_rows(path)) for path in paths]

    def _single(self, key: bytes) -> Path:
        return self._folder / "singles" / key[:1].hex() / f"{key.hex()}.chunk"


class JsonStore:
    """JSON values by text. A record is the zlib of the JSON."""

    def __init__(self, kind: str, identity: str) -> None:
        self._store = Store(kind, identity)

    def read(self, texts: Iterable[str]) -> dict[str, Any]:
        wanted = {text_key(text): text for text in texts}
        return {wanted[key]: unpack_json(record) for key, record in self._store.read(wanted)}

    def write(self, values: Mapping[str, Any]) -> None:
        packed = (zlib.compress(json.dumps(value).encode()) for value in values.values())
        self._store.write(dict(zip(map(text_key, values), packed, strict=True)))


def unpack_json(record: bytes) -> Any:
    return json.loads(zlib.decompress(record))


def sqlite_rows(
    path: Path, query: str, parameters: Mapping[str, tuple[object, ...]]
) -> dict[str, Any]:
    """Each text's row in a cache that an earlier release kept in SQLite, as far as it is intact."""
    rows = {}
    if path.is_file():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=60)) as database:
            for text, values in parameters.items():
                if row := database.execute(query, values).fetchone():
                    rows[text] = row
    return rows


def _list(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (a Path per name costs more than the listing)
    except OSError:
        return []


@lru_cache(maxsize=65536)
def _table(folder: str, name: str) -> bytes:
    """A chunk's name is never used twice, so its table is read once."""
    return read_rows(Path(folder, name)).tobytes()
