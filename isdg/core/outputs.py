"""The one rule for what a command may replace."""

import errno
import filecmp
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from isdg.core.digests import digest, file_digest
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import atomic, cache_folder, cannot_write, write_text

OVERWRITE_HELP = "replace a file that is not this command's own output; never an input"

_MARK_WITHIN = 4096
"""A mark is looked for within this many bytes of either end of a file."""
_DIGESTS_KEPT = 4


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """A command replaces its own earlier output, or any file with `overwrite`; never an input.

    A file that already holds the new contents is its own. So is one with other contents, given:

    mark:        bytes that the command puts near the start or the end of all that it writes
    recorded_as: the command's name, for formats with no place for a mark. A digest of each file
                 is then kept in the cache folder, and the file is its own until someone changes it
    unread:      the endings of files that the command never reads from a folder among its `inputs`
    """

    inputs: Sequence[Path] = ()
    overwrite: bool = False
    mark: bytes | None = None
    recorded_as: str | None = None
    unread: Collection[str] = ()

    def check_folder(self, folder: Path) -> None:
        if file := next(filter(os.path.isfile, (folder, *folder.parents)), None):
            raise IsdgError(f"{printable(file)} is a file. Name a folder for the output.")
        if not _is_writable(folder):
            raise cannot_write(folder, errno.EACCES)

    def check_place(self, path: Path) -> None:
        """Refuse what no contents could make right, so that a command can stop before its work."""
        self.check_folder(Path(os.path.realpath(path)).parent)
        if path.exists() and not path.is_file():
            raise IsdgError(f"{printable(path)} is in the way. Name another place for the output.")
        if self.is_input(path):
            raise IsdgError(
                f"{printable(path)} is the input, or part of the input. Name another place for "
                "the output."
            )

    def is_input(self, path: Path) -> bool:
        if not path.exists():
            return False
        real = path.resolve()
        is_read = real.suffix.lower() not in self.unread
        return any(
            path.samefile(given) or (is_read and real.is_relative_to(given.resolve()))
            for given in filter(Path.exists, self.inputs)
        )

    def check(self, moves: Mapping[Path, Path]) -> None:
        """Refuse unless each new file (a key) may take its path (the value)."""
        for new, path in moves.items():
            self.check_file(path, new)

    def check_file(self, path: Path, new: Path | None = None) -> None:
        """Refuse to replace another's file. `new` holds the new contents, once they exist."""
        self.check_place(path)
        if not path.exists() or self.overwrite or self._is_own(path, new):
            return
        if self.recorded_as and not _is_writable(self._record(path).parent):
            raise IsdgError(
                f"{printable(path)} exists, and the cache in {printable(cache_folder())}, which "
                "would tell whether this command wrote it, cannot be written. Replace the file "
                "with --overwrite, and set ISDG_CACHE to a folder that you can write to."
            )
        raise IsdgError(
            f"{printable(path)} exists, with other contents. Name another place for the "
            "output, or replace it with --overwrite."
        )

    @contextmanager
    def writing(self, *paths: Path) -> Iterator[list[Path]]:
        """Yield a scratch path for each path. They take their places only if all of them may."""
        for path in paths:
            self.check_place(path)
        with ExitStack() as stack:
            moves = {stack.enter_context(atomic(path)): path for path in paths}
            yield list(moves)
            self.check(moves)
            # Recorded first, and beside the earlier digests, so that a kill leaves a known file.
            for new, path in moves.items() if self.recorded_as else ():
                with suppress(IsdgError):  # without a record, the next run asks for --overwrite
                    digests = [*self._recorded(path), file_digest(new)][-_DIGESTS_KEPT:]
                    write_text(self._record(path), "\n".join(digests))

    def write_texts(self, texts: Mapping[Path, str]) -> None:
        with self.writing(*texts) as scratches:
            for scratch, text in zip(scratches, texts.values(), strict=True):
                scratch.write_text(text, encoding="utf-8")

    def _is_own(self, path: Path, new: Path | None) -> bool:
        size = path.stat().st_size  # `mktemp` leaves an empty file
        if size == 0 or (new and filecmp.cmp(new, path, shallow=False)):
            return True
        if self.mark:
            with path.open("rb") as file:
                start = file.read(_MARK_WITHIN)
                file.seek(max(size - _MARK_WITHIN, 0))
                return self.mark in start + file.read()
        return bool(digests := self._recorded(path)) and file_digest(path) in digests

    def _recorded(self, path: Path) -> list[str]:
        try:
            return self._record(path).read_text().split()
        except (OSError, UnicodeError):
            return []

    def _record(self, path: Path) -> Path:
        return cache_folder() / "outputs" / digest([self.recorded_as, str(path.resolve())])


def _is_writable(folder: Path) -> bool:
    """Whether the user may make files in the folder, or make the folder if it is missing."""
    nearest = next(filter(os.path.exists, (folder, *folder.absolute().parents)))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
