"""The progress of long work, on stderr: a bar on a terminal, and plain lines in a log file."""

import io
import sys
import threading
from collections.abc import Iterable
from typing import Any, ClassVar
from weakref import WeakSet

from tqdm import tqdm

from isdg.core.display import printable

_SILENT_SECONDS = 2
_SECONDS_BETWEEN_LINES = 30


def progress(
    description: str,
    items: Iterable[Any] | None = None,
    *,
    unit: str,
    total: int | None = None,
    initial: int = 0,
) -> tqdm:
    """Return a bar to iterate over, or to `update` inside `with`. Quick work shows nothing."""
    common = {
        "desc": printable(description),
        "unit": unit if unit == "B" else f" {unit}",
        "unit_scale": unit == "B" or (total or 0) >= 100_000,
        "total": total,
        "initial": initial,
        "delay": _SILENT_SECONDS,
        "miniters": 1,
    }
    if sys.stderr and sys.stderr.isatty():
        return _Bar(items, leave=False, **common)
    # What tqdm writes to move the cursor goes nowhere.
    return _Lines(items, file=io.StringIO(), ncols=0, mininterval=_SECONDS_BETWEEN_LINES, **common)


class _Bar(tqdm):
    """A bar with no monitor thread, and no process lock, which would fix the start method."""

    monitor_interval = 0
    _lock = threading.RLock()
    _instances: ClassVar[WeakSet[tqdm]] = WeakSet()


class _Lines(_Bar):
    _shown: float | None = None

    def display(self, *_args: Any, **_kwargs: Any) -> bool:
        if self.n != self._shown:
            print(self, file=sys.stderr, flush=True)
        self._shown = self.n
        return True
