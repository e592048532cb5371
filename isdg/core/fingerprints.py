"""Whether files have changed, for whatever is kept about them."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from isdg.core.digests import file_digest
from isdg.core.display import printable
from isdg.core.errors import IsdgError

_END_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 16


def file_stamp(path: Path) -> str:
    """Return a stamp that changes when the file does, without reading it whole.

    The status time shows an edit that kept the modification time, and the two ends of the file
    one that was made within a tick of the file system's clock.
    """
    status = path.stat()
    facts = (path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    digest = hashlib.sha256(ascii(facts).encode())
    with path.open("rb") as file:
        for start in (0, max(status.st_size - _END_BYTES, 0)):
            file.seek(start)
            for _ in range(_END_BYTES // _BLOCK_BYTES):
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]


def fingerprint(paths: Iterable[Path]) -> str:
    """A hash of the files' contents, the same on every machine. Only a changed file is reread."""
    total = hashlib.sha256()
    for path in paths:
        try:
            total.update(_digest(path, file_stamp(path)))
        except OSError as error:
            raise IsdgError(
                f"cannot read {printable(path)}: {error.strerror}. "
                "Check the path and its permissions."
            ) from error
    return total.hexdigest()[:32]


@lru_cache(maxsize=4096)
def _digest(path: Path, _stamp: str) -> bytes:
    return bytes.fromhex(file_digest(path))
