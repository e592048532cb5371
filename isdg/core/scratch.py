"""Private folders for unfinished files. A later run removes those that a killed run left."""

import os
import platform
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\..*\.[0-9a-f]{32}\.partial")
_HELD_HERE = f"held-on-{platform.node()}"
_DAY = 24 * 60 * 60


@contextmanager
def scratch_path(folder: Path, name: str) -> Iterator[Path]:
    """Yield a free path in a hidden subfolder of `folder`. Only the user can read what is there."""
    from filelock import FileLock  # slow to import

    remove_abandoned(folder)
    scratch = folder / f".{name[:40]}.{uuid.uuid4().hex}.partial"
    scratch.mkdir(0o700)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        with suppress(OSError, NotImplementedError):  # some file systems have no locks
            stack.enter_context(FileLock(scratch / "lock"))
            (scratch / _HELD_HERE).touch()
        yield scratch / "new"


def remove_abandoned(folder: Path) -> None:
    """Remove the scratch folders whose process has ended, as its freed lock shows.

    Another machine's lock may not show here, so its folder goes after a day without a change.
    """
    from filelock import FileLock

    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208 (a Path per name costs more than the listing)
    for scratch in (folder / name for name in names if _NAME.fullmatch(name)):
        with suppress(OSError, NotImplementedError):
            if (scratch / _HELD_HERE).exists():
                with FileLock(scratch / "lock", timeout=0):
                    pass
            elif time.time() - _last_change(scratch) < _DAY:
                continue
            if scratch.is_dir():
                shutil.rmtree(scratch)
            else:
                scratch.unlink()


def _last_change(path: Path) -> float:
    return max(one.stat().st_mtime for one in (path, *path.rglob("*")))
