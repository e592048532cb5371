"""A key-value store in files that never change, for parses, translations and other caches.

Nothing is locked, appended to or deleted, so any number of processes and machines may share it.
Every later release must go on reading this format, whose numbers are little-endian:

    KIND/IDENTITY/chunks/RANDOM.chunk    a batch of records
    KIND/IDENTITY/singles/KE/KEY.chunk   one record, found by name
    file:   b"ISDGPAR1", count (u32), a row per record, the records
    row:    key (16 bytes), offset in the file (u64), size (u32), CRC-32 of key and record (u32)

Damage shows as a failed checksum, and costs only the records that it touches. Small batches are
stored singly so that no number of them slows later look-ups.
"""

import hashlib
import json
import os
import sqlite3
import struct
import uuid
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isdg.core.files import atomic, cache_folder

_MIN_CHUNK_RECORDS = 8
_MAGIC = b"ISDGPAR1"
_HEADER = struct.Struct("<8sI")
_ROW = np.dtype([("key", "<u8", 2), ("offset", "<u8"), ("size", "<u4"), ("crc", "<u4")])
_PACKED_ROW = struct.Struct("<16sQII")


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]


class Store:
    """Stores bytes by `text_key`. `kind` is a folder in the cache; `identity` names their maker."""

    def __init__(self, kind: str, identity: str) -> None:
        self._folder = cache_folder() / kind / text_key(identity).hex()

    def read(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each key that has an intact record, once, with that record."""
        missing = set(keys)
        for find in (self._chunks, self._singles):
            for path, rows in find(missing):
                for key, record in _read_records(path, rows):
                    if key in missing:
                        missing.remove(key)
                        yield key, record

    def write(self, records: Mapping[bytes, bytes]) -> None:
        if len(records) >= _MIN_CHUNK_RECORDS:
            _write_chunk(self._folder / "chunks" / f"{uuid.uuid4().hex}.chunk", records)
        else:
            for key, record in records.items():
                _write_chunk(self._single(key), {key: record})

    def _chunks(self, keys: set[bytes]) -> list[tuple[Path, NDArray[np.void]]]:
        """Find the chunks that list any of the keys, with the rows that do."""
        folder = self._folder / "chunks"
        names = sorted(name for name in _list(folder) if name.endswith(".chunk"))
        tables = [_table(str(folder), name) for name in names]
        rows = np.frombuffer(b"".join(tables), _ROW)
        wanted = np.frombuffer(b"".join(keys), "<u8")[::2]
        hits = np.flatnonzero(np.isin(rows["key"][:, 0], wanted))
        ends = np.cumsum([len(table) // _ROW.itemsize for table in tables])
        owners, firsts = np.unique(np.searchsorted(ends, hits, side="right"), return_index=True)
        groups = np.split(rows[hits], firsts)[1:]
        return [(folder / names[owner], group) for owner, group in zip(owners, groups, strict=True)]

    def _singles(self, keys: set[bytes]) -> list[tuple[Path, NDArray[np.void]]]:
        folder = self._folder / "singles"
        prefixes = {key[:1].hex() for key in keys}.intersection(_list(folder))
        present = {name for prefix in prefixes for name in _list(folder / prefix)}
        paths = [self._single(key) for key in keys if f"{key.hex()}.chunk" in present]
        return [(path, _read_rows(path)) for path in paths]

    def _single(self, key: bytes) -> Path:
        return self._folder / "singles" / key[:1].hex() / f"{key.hex()}.chunk"


class JsonStore:
    """Stores JSON values by text. A record is the zlib of the JSON."""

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
    """Read each text's row from an earlier release's SQLite cache, as far as that is intact."""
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
    return _read_rows(Path(folder, name)).tobytes()


def _write_chunk(path: Path, records: Mapping[bytes, bytes]) -> None:
    offset = _HEADER.size + len(records) * _ROW.itemsize
    rows = []
    for key, record in records.items():
        rows.append(_PACKED_ROW.pack(key, offset, len(record), zlib.crc32(key + record)))
        offset += len(record)
    with atomic(path) as scratch:
        scratch.write_bytes(b"".join([_HEADER.pack(_MAGIC, len(rows)), *rows, *records.values()]))


def _read_rows(path: Path) -> NDArray[np.void]:
    """Read as much of a file's table as is there."""
    table = b""
    with suppress(OSError, struct.error), path.open("rb") as file:
        magic, count = _HEADER.unpack(file.read(_HEADER.size))
        if magic == _MAGIC:
            table = file.read(min(count * _ROW.itemsize, path.stat().st_size))
    return np.frombuffer(table, _ROW, len(table) // _ROW.itemsize)


def _read_records(path: Path, rows: NDArray[np.void]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the key and record of each row whose checksum holds."""
    try:
        data = path.read_bytes()
    except OSError:
        return
    for key, offset, size, crc in _PACKED_ROW.iter_unpack(rows.tobytes()):
        record = data[offset : offset + size]
        if zlib.crc32(key + record) == crc:
            yield key, record
