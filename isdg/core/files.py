"""Where files live, and how they are written so that a crash never leaves half of one."""

import errno
import json
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.scratch import scratch_path

PACKAGE = Path(__file__).parents[1]

_FULL = (errno.ENOSPC, errno.EDQUOT)


def cache_folder() -> Path:
    """`ISDG_CACHE`, else the user's cache folder."""
    return Path(os.environ.get("ISDG_CACHE") or platformdirs.user_cache_dir("isdg")).expanduser()


def locate(path: str | Path) -> Path:
    """Turn a path from a user into a real one. `sample:NAME` is a file of the shipped sample."""
    if str(path).startswith("sample:"):
        return PACKAGE / "corpora" / "sample" / str(path).removeprefix("sample:")
    return Path(path).expanduser()


def locate_config(path: str) -> str:
    """`configs/NAME` is the user's file if there is one, else the shipped file of that name."""
    if not path.startswith("configs/"):
        return path
    places = (Path(path), PACKAGE / path, PACKAGE.parent / path)  # a wheel, then a checkout
    return next((str(place) for place in places if place.is_file()), path)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path; the file or folder made there then takes the place of `path`.

    A symbolic link stays, and its target is replaced. What is replaced passes on its permissions.
    """
    target = Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114
    with scratch_beside(target) as scratch:
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise IsdgError(f"{printable(path)} is no plain file. Name another place.")
        yield scratch
        with suppress(OSError):  # there is no earlier file, or the file system has no modes
            if _is_cached(target):
                scratch.chmod(0o700 if scratch.is_dir() else 0o600)
            else:
                _copy_permissions(target.stat(), scratch)
        try:
            scratch.replace(target)
        except PermissionError as error:  # it is another user's, or a spreadsheet has it open
            raise cannot_write(path, error.errno) from error


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a scratch path in the folder of `path`, and explain a full or read-only disk."""
    with ExitStack() as stack:
        try:
            if _is_cached(path):
                _make_cache_private()
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch = stack.enter_context(scratch_path(path.parent, path.name))
        except OSError as error:
            raise cannot_write(path, error.errno) from error
        try:
            yield scratch
        except OSError as error:
            if error.errno in (*_FULL, errno.EFBIG):
                raise cannot_write(path, error.errno) from error
            raise


def cannot_write(path: Path, code: int | None) -> IsdgError:
    """The error for a failed write. code: the `errno` of the failure"""
    place, remedy = printable(path), "Name a place that you can write to"
    if _is_cached(path):
        place = f"the cache in {printable(cache_folder())}"
        remedy = "Set ISDG_CACHE to a folder that you can write to"
    if code in _FULL:
        return IsdgError(
            f"cannot write {place}: the disk is full. Free some space or choose another folder "
            "(ISDG_CACHE moves the cache), then run again; finished work is kept."
        )
    return IsdgError(f"cannot write {place}: {os.strerror(code or errno.EIO)}. {remedy}.")


def _copy_permissions(old: os.stat_result, new: Path) -> None:
    """The group's rights come last, so that they never go to another group."""
    new.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)
    if old.st_gid != new.stat().st_gid:
        os.chown(new, -1, old.st_gid)
    new.chmod(stat.S_IMODE(old.st_mode))


def _is_cached(path: Path) -> bool:
    return path.is_relative_to(cache_folder())


def _make_cache_private() -> None:
    """An existing folder that ISDG_CACHE names may have other uses, so its mode is left alone."""
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)
    if not os.environ.get("ISDG_CACHE"):
        with suppress(OSError):
            cache_folder().chmod(0o700)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json_text(value))


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def check_format(path: Path, found: object, newest: int) -> None:
    """Refuse what a later release stored, rather than misread it.

    A value that no release stores is a `ValueError`, for the caller to report as damage.
    """
    if type(found) is not int or found < 1:
        raise ValueError(f"{found!r} is not a format number")
    if found > newest:
        raise IsdgError(
            f"{path} is in format {found}, and this isdg reads formats up to {newest}. "
            "Upgrade isdg."
        )
