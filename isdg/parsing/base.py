"""What a parser is, and the words that its error messages share."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from isdg.errors import IsdgError
from isdg.schema import Parse

USE_FLAT = (
    "To go on without syntax, choose the flat parser: `--data.parser flat`, "
    "`parser: flat` on one set, or `--parser flat`."
)


class Parser(ABC):
    """Turns texts into trees. It must survive pickling, which is how it reaches workers."""

    cached: ClassVar[bool] = True
    """False where parsing again is cheaper than keeping a copy."""

    @abstractmethod
    def identity(self, lang: str) -> str:
        """A string that changes whenever the parses would, and is the same on every machine.

        Raises `IsdgError` if the language cannot be parsed.
        """

    @abstractmethod
    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        """One parse per text, in order, without the cache."""


def no_parser(lang: str, reason: str) -> IsdgError:
    return IsdgError(f'no parser for the language "{lang}": {reason}. {USE_FLAT}')


def quote(text: str) -> str:
    """The start of a text, on one line, for a message."""
    return json.dumps(text if len(text) <= 60 else text[:60] + "...", ensure_ascii=False)


def fingerprint(paths: Iterable[Path]) -> str:
    """A hash of the files' contents, whatever their names and dates."""
    total = hashlib.sha256()
    for path in paths:
        try:
            status = path.stat()
            total.update(_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError as error:
            raise IsdgError(
                f"cannot read {path}: {error.strerror}. Check the path and its permissions."
            ) from error
    return total.hexdigest()[:32]


@lru_cache(maxsize=4096)
def _digest(path: Path, *_stamps: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
