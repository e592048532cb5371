"""Unpack a zip or a gzipped tar file without trusting its names or its size.

pooch is not used, because it overwrites files and may follow a tar file's `..` and links.
"""

import filecmp
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.files import scratch_beside

SUFFIXES = (".zip", ".tar.gz")
_MAX_GROWTH = 100  # text shrinks about fourfold

_Member = tuple[str, int, IO[bytes] | None]  # no stream for a link or a device


def unpack(archive: Path, folder: Path) -> None:
    """Put the files in `folder`, without the one folder that the archive may wrap them in.

    Nothing arrives unless the whole archive is sound, and no file is overwritten.
    """
    with scratch_beside(folder / archive.name) as scratch:
        scratch.mkdir()
        try:
            _extract(archive, scratch)
        except (IsdgError, zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
            raise IsdgError(
                f"cannot unpack {archive}: {error}. Delete it and download it again."
            ) from None
        entries = list(scratch.iterdir())
        _move_in(entries[0] if len(entries) == 1 and entries[0].is_dir() else scratch, folder)


def _extract(archive: Path, scratch: Path) -> None:
    allowance = _MAX_GROWTH * archive.stat().st_size
    members = _zip_members if archive.suffix == ".zip" else _tar_members
    for name, size, stream in members(archive):
        path = PureWindowsPath(name)  # knows both separators, and drive letters
        if stream is None or path.anchor or ".." in path.parts or ":" in name or not path.parts:
            raise IsdgError(f"{quoted(name)} is not a plain file inside the archive's folder")
        if (allowance := allowance - size) < 0:
            raise IsdgError(f"it would grow to more than {_MAX_GROWTH} times its size")
        if any(part.startswith((".", "__MACOSX")) for part in path.parts):
            continue
        target = scratch.joinpath(*path.parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(stream, file)


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as files:
        for member in files.infolist():
            if not member.is_dir():
                with files.open(member) as stream:
                    yield member.filename, member.file_size, stream


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive, "r:gz") as files:
        for member in files:
            if not member.isdir():
                stream = files.extractfile(member) if member.isfile() else None
                yield member.name, member.size, stream


def _move_in(source: Path, folder: Path) -> None:
    moves = {
        path: folder / path.relative_to(source) for path in source.rglob("*") if path.is_file()
    }
    for path, target in moves.items():
        if target.exists() and not filecmp.cmp(path, target, shallow=False):
            raise IsdgError(
                f"{target} exists but is not the published file. Move it away and run again."
            )
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
