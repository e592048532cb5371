"""Word vectors as a folder that opens at once. The cache and exported models both hold these.

vectors.json   the format, the sizes, a digest of the contents, and what the source's faults were
words.json     a list of distinct words
matrix.f32     a row for each word: little-endian float32, with no header
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import atomic, check_format, write_json

FORMAT = 1
MANIFEST, _WORDS, _MATRIX = "vectors.json", "words.json", "matrix.f32"

Rows = tuple[list[bytes], NDArray[np.float32]]
"""Undecoded words, and their vectors: (words, width)."""


class WordVectors:
    """A memory-mapped table of vectors. `open_vectors` makes one.

    matrix:   (words, width) float32, read-only
    identity: a key that is the same for the same words and vectors, also after `save`
    counts:   how often each kind of fault was met in the source file
    """

    def __init__(self, folder: Path, max_words: int | None = None) -> None:
        self._folder = folder.absolute()
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            check_format(folder / MANIFEST, manifest["format"], FORMAT)
            self._stored, self.width = int(manifest["words"]), int(manifest["width"])
            self._digest = str(manifest["digest"])
            self.counts: dict[str, int] = dict(manifest["counts"])
            if (folder / _WORDS).stat().st_size != manifest["words_bytes"]:
                raise self._damaged()
            matrix = np.memmap(folder / _MATRIX, "<f4", "r").reshape(self._stored, self.width)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged() from error
        self.matrix: NDArray[np.float32] = matrix[:max_words]
        self.identity = f"{self._digest}-{len(self)}"

    def __len__(self) -> int:
        return len(self.matrix)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process maps the same files, rather than being sent their contents."""
        return WordVectors, (self._folder, len(self))

    @cached_property
    def words(self) -> list[str]:
        try:
            words = json.loads((self._folder / _WORDS).read_bytes())
        except (OSError, ValueError) as error:
            raise self._damaged() from error
        if not isinstance(words, list) or len(words) != self._stored:
            raise self._damaged()
        return words[: len(self)]

    def rows(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Find each word's row: as it is, else in lower case, else capitalised, else -1."""
        return np.fromiter(map(self._row, words), np.int64, len(words))

    def save(self, folder: str | Path) -> None:
        """Write a new folder that `open_vectors` opens without the source file or the cache."""
        folder = Path(folder)
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise IsdgError(
                f"{printable(folder)} exists already. Save the vectors to a new folder."
            )
        with atomic(folder) as scratch:
            scratch.mkdir()
            with (scratch / _MATRIX).open("wb") as file:
                file.write(self.matrix.data)
            _describe(scratch, self.words, self.width, self._digest, self.counts)

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    def _row(self, word: str) -> int:
        row = self._index.get(word)
        if row is None:
            row = self._index.get(word.lower())
        return self._index.get(word.capitalize(), -1) if row is None else row

    def _damaged(self) -> IsdgError:
        return IsdgError(
            f"the word vectors in {printable(self._folder)} are damaged or incomplete. "
            "Copy the folder again, or name the file that they came from."
        )


def write_store(folder: Path, batches: Iterable[Rows], counts: Counter[str]) -> None:
    """Store the usable rows in a new folder, and add the faults of the others to `counts`."""
    words: dict[str, None] = {}
    digest, width = hashlib.sha256(), 0
    folder.mkdir()
    with (folder / _MATRIX).open("wb") as file:
        for names, matrix in batches:
            finite = np.ravel(np.isfinite(matrix).all(axis=1)).tolist()
            kept = _admit(names, finite, words, counts)
            data, width = matrix[kept].astype("<f4").tobytes(), matrix.shape[1]
            digest.update(data)
            file.write(data)
    if counts["invalid_utf8"] > len(words) / 100:
        raise IsdgError(
            f"{counts['invalid_utf8']:,} of its words are not valid UTF-8; it may be in a legacy "
            "encoding such as Windows-1252. Save it as UTF-8."
        )
    if not words:
        raise IsdgError("it holds no usable vector. Check that it was written in full.")
    digest.update(json.dumps(list(words)).encode())
    _describe(folder, list(words), width, digest.hexdigest()[:32], +counts)


def _admit(
    names: list[bytes], finite: list[bool], words: dict[str, None], counts: Counter[str]
) -> list[int]:
    """Add a batch's new words to `words`, and return their rows."""
    kept = []
    for row, name in enumerate(names):
        try:
            word = name.decode()
        except UnicodeDecodeError:
            counts["invalid_utf8"] += 1
            continue
        if not finite[row]:
            counts["non_finite"] += 1
        elif word in words:
            counts["duplicates"] += 1
        else:
            words[word] = None
            kept.append(row)
            if word.split() != [word]:
                counts["words_with_spaces"] += 1
    return kept


def _describe(
    folder: Path, words: list[str], width: int, digest: str, counts: Mapping[str, int]
) -> None:
    size = (folder / _WORDS).write_bytes(json.dumps(words, ensure_ascii=False).encode())
    sizes = {"words": len(words), "width": width, "words_bytes": size}
    write_json(folder / MANIFEST, {"format": FORMAT, **sizes, "digest": digest, "counts": counts})
