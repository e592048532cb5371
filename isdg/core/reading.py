"""Read a file as bytes, text or JSON values, within the limits."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TextIO, cast

from isdg.core import limits
from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError, QuestionError


@contextmanager
def errors_in_file(path: str | Path) -> Iterator[None]:
    """Put a file's name, once, in front of whatever goes wrong while it is used."""
    name = printable(path)
    try:
        yield
    except IsdgError as error:
        if str(error).startswith((f"{name}: ", f"{name}, ")):
            raise
        raise IsdgError(f"{name}: {error}") from None
    except FileNotFoundError as error:
        raise IsdgError(
            f"{printable(error.filename or path)}: there is no such file. Check the path; "
            "`isdg download` fetches the public data sets."
        ) from None
    except OSError as error:
        raise IsdgError(
            f"{printable(error.filename or path)}: {error.strerror or error}. "
            "Name a file that can be read."
        ) from None


@contextmanager
def unpacked(raw: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """An open file, decompressed as it is read if it is gzip."""
    try:
        zipped = raw.peek(2).startswith(b"\x1f\x8b")
        yield cast(io.BufferedReader, gzip.GzipFile(fileobj=raw)) if zipped else raw
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise IsdgError("the gzip data is damaged or cut short. Fetch it again.") from None


def read_bytes(path: Path) -> bytes:
    """A file's contents, decompressed if they are gzip."""
    limits.check_size(path.stat().st_size)
    with path.open("rb") as raw, unpacked(raw) as file:
        data = file.read(limits.MAX_FILE_BYTES + 1)
    limits.check_size(len(data))
    return data


def read_text(path: Path) -> str:
    """A file's text, with its line ends as they are."""
    with errors_in_file(path):
        return decode(read_bytes(path))


def decode(data: bytes) -> str:
    try:
        return _as_text(io.BufferedReader(io.BytesIO(data))).read()
    except UnicodeDecodeError as error:
        raise _not_unicode(error, 1) from None


def read_lines(path: Path, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """The number and text of each line, in a file of any size. Only LF and CR end a line."""
    with errors_in_file(path), path.open("rb") as raw, unpacked(raw) as data:
        file = _as_text(data, errors)
        for number in count(1):
            try:
                line = file.readline(limits.MAX_LINE_CHARACTERS + 1)
            except UnicodeDecodeError as error:
                raise _not_unicode(error, number) from None
            if not line:
                return
            if len(line) > limits.MAX_LINE_CHARACTERS:
                raise IsdgError(
                    f"line {number} is longer than the limit of {limits.MAX_LINE_CHARACTERS:,} "
                    "characters. Give each question or document its own line."
                )
            yield number, line.rstrip("\r\n")


def opening(path: Path) -> str:
    """A million characters to tell a format by. Empty for a pipe, which can be read only once."""
    pieces: list[str] = []
    with suppress(IsdgError, OSError, UnicodeError):  # whoever reads the file reports these
        if path.is_file():
            with path.open("rb") as raw, unpacked(raw) as data:
                file = _as_text(data)
                while len(pieces) < 2**8 and (piece := file.read(2**12)):
                    pieces.append(piece)
    return "".join(pieces).lstrip("\ufeff \t\r\n")


def _as_text(file: io.BufferedReader, errors: str = "strict") -> TextIO:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors, newline="")


def _not_unicode(error: UnicodeDecodeError, first_line: int) -> IsdgError:
    """A legacy code page cannot be told from another, so none is tried."""
    line = first_line + error.object.count(b"\n", 0, error.start)
    return IsdgError(
        f"line {line} is not valid {error.encoding.upper()} "
        f"(byte 0x{error.object[error.start]:02X}); the file is not text, or is in a legacy "
        'encoding such as Windows-1252. Save it as UTF-8 ("CSV UTF-8" in Excel).'
    )


def parse_json(text: str, line: int = 1, number: type[str] = str) -> Any:
    """One JSON value, which starts on `line`. Numbers stay text, so 1.50 is not read as 1.5."""
    try:
        return json.loads(
            text.lstrip("\ufeff"),  # files joined end to end have one inside
            parse_int=number,
            parse_float=number,
            parse_constant=lambda _: None,
            object_pairs_hook=_without_clashes,
            strict=False,
        )
    except json.JSONDecodeError as error:
        fault = (
            f"line {line - 1 + error.lineno}, column {error.colno} is not valid JSON "
            f"({error.msg.removesuffix(' at')}). "
            "Correct it there, or check that the file was written in full."
        )
    except RecursionError:
        fault = f"the JSON from line {line} is nested too deeply. Remove the nested fields."
    except KeyError as error:
        key = quoted(error.args[0])
        fault = f"in the JSON from line {line}, the key {key} has two different values. Keep one."
    raise QuestionError("bad-json", fault)


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and text of each line that is not blank."""
    return ((number, line) for number, line in read_lines(path) if not is_blank(line))


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """The number and value of each line that is not blank."""
    with errors_in_file(path):
        yield from ((number, parse_json(line, number)) for number, line in filled_lines(path))


def is_blank(text: str) -> bool:
    return not text.lstrip("\ufeff").strip()


def _without_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if mapping[key] != value:
                raise KeyError(key)
    return mapping
