"""Keeping libraries' chatter out of the way, without lasting change to the host's settings."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from functools import partial
from types import ModuleType
from typing import Any

_LOCK = threading.RLock()  # overlapping threads would restore each other's settings


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """No report on unused heads, and no progress bar for the weights. Downloads keep theirs."""
    from transformers.utils import logging

    with _LOCK:
        logger = logging.get_logger()
        level, bars = logger.level, logging._tqdm_active
        logger.setLevel(logging.ERROR)
        # Its own switch would also reset huggingface_hub's, which cannot be read back whole.
        logging._tqdm_active = False
        try:
            yield
        finally:
            logger.setLevel(level)
            logging._tqdm_active = bars


class _StandardError:
    """Stands in for `sys.stderr`. W&B hooks both streams, so one object would be logged twice."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


def stdout_to_stderr() -> AbstractContextManager[Any]:
    stand_in: Any = _StandardError()
    return redirect_stdout(stand_in)


@contextmanager
def stdout_reserved_for(module: ModuleType) -> Iterator[None]:
    """Only this module's `print` reaches standard output. Any other goes to standard error."""
    vars(module)["print"] = partial(print, file=sys.stdout)
    try:
        with stdout_to_stderr():
            yield
    finally:
        del vars(module)["print"]
