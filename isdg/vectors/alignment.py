"""Map two spaces into one by a dictionary, after Artetxe, Labaka and Agirre's VecMap."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.reading import errors_in_file, read_lines
from isdg.vectors.store import WordVectors

log = logging.getLogger(__name__)

Method = Literal["orthogonal", "vecmap"]
Matrix = NDArray[np.float64]
Pairs = NDArray[np.int64]
"""(pairs, 2): a source row and a target row."""

_CHUNK_ROWS = 4096
_PAIRS_A_DIMENSION = 10  # for a steady estimate of the covariance


@dataclass(frozen=True, slots=True)
class Space:
    """Vectors that are normalised, centred, normalised and multiplied as they are read.

    mean:      (width,) of the unit vectors
    transform: (width, width)
    """

    vectors: WordVectors
    mean: Matrix
    transform: Matrix

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> Matrix:
        units = _unit(self.vectors.matrix[rows])
        return _unit(units - self.mean * units.any(axis=1, keepdims=True)) @ self.transform

    def write(self, path: Path) -> None:
        """Write a `.vec` file."""
        line = "%s" + " %.6g" * self.vectors.width + "\n"
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write(f"{len(self.vectors)} {self.vectors.width}\n")
            for rows in _chunks(len(self.vectors)):
                # A pickle's word may hold a line break, which a line of text cannot.
                words = (word.replace("\n", "\\n") for word in self.vectors.words[rows])
                entries = zip(words, self[rows].tolist(), strict=True)
                file.writelines(line % (word, *vector) for word, vector in entries)


def read_dictionary(path: Path) -> list[tuple[str, str]]:
    """Read a word and one translation from each line, split at a tab or else at spaces."""
    pairs, broken = [], []
    with errors_in_file(path):
        for number, line in read_lines(path):
            line = line.strip(" \t\ufeff")
            fields = re.split(r" *\t[ \t]*" if "\t" in line else " +", line)
            if len(fields) == 2:
                pairs.append((fields[0], fields[1]))
            elif line.strip():
                broken.append(f"line {number}, {quoted(line)}")
        if len(broken) >= len(pairs):
            fault = f"{broken[0]}, is not two words" if broken else "the file is empty"
            raise IsdgError(
                f"{fault}. Write a word and its translation on each line, "
                "with a space or a tab between them."
            )
    if broken:
        log.warning(
            f"warning: {path}: skipped {len(broken):,} lines that are not two words, "
            f"first {broken[0]}."
        )
    return list(dict.fromkeys(pairs))


def look_up(
    pairs: list[tuple[str, str]], source: WordVectors, target: WordVectors, path: Path
) -> Pairs:
    """Return the rows of the distinct pairs whose words both have vectors, and log their share."""
    left, right = zip(*pairs, strict=True)
    rows = np.stack([source.rows(left), target.rows(right)], axis=1)
    known = (rows >= 0).all(axis=1)
    if not known.any():
        raise IsdgError(
            f"{path}: none of its {len(pairs):,} pairs has a vector for both words. "
            "Check that the first column is in SOURCE's language and the second in TARGET's."
        )
    covered, words = len({left[row] for row in np.flatnonzero(known)}), len(set(left))
    log.info(
        f"{path}: {known.sum():,} of {len(pairs):,} pairs have vectors; "
        f"coverage {100 * covered / words:.1f}% ({covered:,} of {words:,} source words)."
    )
    return np.unique(rows[known], axis=0)


def align(
    source: WordVectors, target: WordVectors, pairs: Pairs, method: Method
) -> tuple[Space, Space]:
    left, right = _normalised(source), _normalised(target)
    fit = _vecmap if method == "vecmap" else _orthogonal
    to_left, to_right = fit(left[pairs[:, 0]], right[pairs[:, 1]])
    return Space(source, left.mean, to_left), Space(target, right.mean, to_right)


def precision_at_1(source: Space, target: Space, pairs: Pairs) -> float:
    """Return the percentage of source words whose nearest target by cosine is a translation."""
    words = np.unique(pairs[:, 0])
    queries = source[words].astype(np.float32)
    best, nearest = np.full(len(words), -np.inf), np.zeros(len(words), np.int64)
    for rows in _chunks(len(target.vectors)):
        candidates = _unit(target[rows]).astype(np.float32)
        for some in _chunks(len(words)):
            scores = queries[some] @ candidates.T
            top = scores.max(axis=1)
            better = top > best[some]
            best[some][better] = top[better]
            nearest[some][better] = rows.start + scores.argmax(axis=1)[better]
    right = nearest[np.searchsorted(words, pairs[:, 0])] == pairs[:, 1]
    return 100 * len(np.unique(pairs[right, 0])) / len(words)


def _orthogonal(source: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
    """Find the rotation that best takes source rows to target rows. Both: (pairs, width)."""
    pairs, width = source.shape
    if pairs < width:
        log.warning(
            f"warning: {pairs:,} pairs cannot fix a rotation in {width} dimensions, so part of "
            "the map is arbitrary. Use a larger dictionary."
        )
    u, _, vt = np.linalg.svd(source.T @ target)
    return u @ vt, np.eye(width)


def _vecmap(source: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
    """Whiten, rotate, re-weight, and undo each side's own whitening. Both: (pairs, width)."""
    pairs, width = source.shape
    whiten_source, whiten_target = _whitening(source, "source"), _whitening(target, "target")
    if pairs < _PAIRS_A_DIMENSION * width:
        log.warning(
            f"warning: {pairs:,} pairs are few to whiten {width} dimensions. With fewer than about "
            f"{_PAIRS_A_DIMENSION * width:,}, `--method orthogonal` may do better."
        )
    u, strengths, vt = np.linalg.svd((source @ whiten_source).T @ (target @ whiten_target))

    def side(whiten: Matrix, rotate: Matrix) -> Matrix:
        restore = rotate.T @ np.linalg.inv(whiten) @ rotate
        return (whiten @ rotate * np.sqrt(strengths)) @ restore

    return side(whiten_source, u), side(whiten_target, vt.T)


def _whitening(rows: Matrix, side: str) -> Matrix:
    """Return the inverse square root of `rows.T @ rows`. rows: (pairs, width)."""
    _, spread, vt = np.linalg.svd(rows, full_matrices=False)
    if (rank := int((spread > 1e-5 * spread[0]).sum())) < rows.shape[1]:
        raise IsdgError(
            f"too few pairs to whiten: the {side} words of the {len(rows):,} usable pairs span "
            f"{rank} of the {rows.shape[1]} dimensions. Use a dictionary with many more words "
            "than dimensions, or `--method orthogonal`."
        )
    return vt.T / spread @ vt


def _normalised(vectors: WordVectors) -> Space:
    sums = [_unit(vectors.matrix[rows]).sum(axis=0) for rows in _chunks(len(vectors))]
    return Space(vectors, np.sum(sums, axis=0) / len(vectors), np.eye(vectors.width))


def _unit(rows: NDArray[np.floating]) -> Matrix:
    """Scale each row to unit length. A zero row stays zero."""
    wide = np.asarray(rows, np.float64)
    lengths = np.linalg.norm(wide, axis=1, keepdims=True)
    return wide / np.where(lengths, lengths, 1)


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK_ROWS) for start in range(0, count, _CHUNK_ROWS))
