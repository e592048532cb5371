"""Keep the arrays of large indexes on disk for later processes. Any such file may be deleted."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from isdg.core.errors import IsdgError
from isdg.core.files import atomic, cache_folder

Arrays = dict[str, NDArray[Any]]

MIN_CHARACTERS = 500_000  # a smaller collection is indexed anew in under a second
_FORMAT = 3  # raise it whenever the same files would give other texts, paragraphs or terms
_FILES_KEPT = 12


def stored_index(settings: object, texts: Sequence[str], build: Callable[[], Arrays]) -> Arrays:
    """Return `build()`, from disk if it was stored for the same texts and `settings`."""
    if sum(map(len, texts)) < MIN_CHARACTERS:
        return build()
    key = stored_key([settings, [*map(len, texts)]], texts)
    if (arrays := load(key)) is None:
        save(key, arrays := build())
    return arrays


def stored_key(settings: object, texts: Iterable[str] = ()) -> str:
    digest = hashlib.sha256(ascii((_FORMAT, settings)).encode())
    for text in texts:
        digest.update(text.encode())
    return digest.hexdigest()[:32]


def load(key: str) -> Arrays | None:
    """Return the stored arrays, or None if their file is missing or fails its checksums."""
    path = cache_folder() / "indexes" / f"{key}.npz"
    try:
        with path.open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None
    with suppress(OSError):
        os.utime(path)
    return arrays


def save(key: str, arrays: Arrays) -> None:
    """Every edit of a collection makes new files, so only the most recently used are kept."""
    folder = cache_folder() / "indexes"
    with suppress(OSError, IsdgError):  # a cache that cannot be written costs only time
        with atomic(folder / f"{key}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
        for path in sorted(folder.glob("*.npz"), key=os.path.getmtime)[:-_FILES_KEPT]:
            path.unlink()


def to_array(value: object) -> NDArray[np.uint8]:
    """Encode any JSON value as an array of bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_array(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
