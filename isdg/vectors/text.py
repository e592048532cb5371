"""Vectors as text: a word and its numbers on each line, below an optional `count width` header.

Fields are split as bytes, so U+0085, U+2028 and the no-break space are parts of words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isdg.core.errors import IsdgError
from isdg.core.reading import read_lines
from isdg.vectors.store import Rows

_HEADER = re.compile(rb"\s*(\d{1,18})\s+(\d{1,9})\s*")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_KEEP_BYTES = "surrogateescape"
_SAMPLE_LINES = 100
_BATCH_LINES = 1024


def read_vec(path: Path, counts: Counter[str]) -> Iterator[Rows]:
    # Published files have a few words that are cut within a character. The store skips those.
    texts = (text for _, text in read_lines(path, _KEEP_BYTES) if text and not text.isspace())
    lines = (text.encode(errors=_KEEP_BYTES) for text in texts)
    first = next(lines, b"")
    header = _HEADER.fullmatch(first)
    sample = [*([] if header else [first]), *islice(lines, _SAMPLE_LINES)]
    width = _width(sample, int(header[2]) if header else None)
    body, total = chain(sample, lines), 0
    while batch := list(islice(body, _BATCH_LINES)):
        total += len(batch)
        yield _parse(batch, width, counts)
    if header and int(header[1]) != total:
        counts["header_count_off_by"] = abs(int(header[1]) - total)


def _width(sample: list[bytes], declared: int | None) -> int:
    """Return the header's width, or else that of most lines, since any line may be broken."""
    numbers = (takewhile(_NUMBER.fullmatch, line.split()[:0:-1]) for line in sample)
    widths = Counter(filter(None, (len(list(found)) for found in numbers)))
    if 2 * widths.total() < len(sample) or not widths:
        raise IsdgError(
            "its first lines are not words followed by numbers. Give GloVe, MUSE, VecMap or "
            "fastText vectors as text (.vec, not .bin; gzip is read, other archives must be "
            "unpacked), or a Polyglot .pkl file."
        )
    [(usual, _)] = widths.most_common(1)
    if declared is not None and declared not in widths:
        raise IsdgError(
            f"line 1 declares {declared} numbers a word, but the lines below have {usual}. "
            "Correct that line, or remove it."
        )
    return declared or usual


def _parse(lines: list[bytes], width: int, counts: Counter[str]) -> Rows:
    words, values = [], []
    for line in lines:
        counts["trailing_spaces"] += line.endswith(b" ")
        word, numbers = _split(line.strip(), width)
        if word:
            words.append(word)
            values.append(numbers)
    try:
        matrix = _numbers(values, width)
    except ValueError:
        sound = [row for row, numbers in enumerate(values) if _is_vector(numbers)]
        words, matrix = [words[row] for row in sound], _numbers([values[r] for r in sound], width)
    counts["broken_lines"] += len(lines) - len(words)
    return words, matrix


def _split(line: bytes, width: int) -> tuple[bytes, bytes]:
    """Split a line into its word and `width` fields joined by spaces. A broken line has no word."""
    if line.count(b" ") == width and b"\t" not in line and b"  " not in line:
        word, _, numbers = line.partition(b" ")
        return word, numbers
    word, *fields = line.rsplit(None, width) or [b""]
    if len(fields) < width:
        return b"", b""
    *before, last = word.split()
    if before and _NUMBER.fullmatch(last) and not last.isdigit():  # a value too many
        return b"", b""
    return word, b" ".join(fields)


def _is_vector(numbers: bytes) -> bool:
    return all(map(_NUMBER.fullmatch, numbers.split(b" ")))


def _numbers(values: list[bytes], width: int) -> NDArray[np.float32]:
    if not values:
        return np.empty((0, width), np.float32)
    return np.loadtxt(values, np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii")
