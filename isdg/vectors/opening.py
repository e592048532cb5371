"""Open a file of vectors. It is converted into the cache once, however many processes ask."""

import logging
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import atomic, cache_folder, locate
from isdg.core.fingerprints import file_stamp
from isdg.core.reading import errors_in_file, unpacked
from isdg.vectors.polyglot import read_polyglot
from isdg.vectors.store import FORMAT, MANIFEST, Rows, WordVectors, write_store
from isdg.vectors.text import read_vec

log = logging.getLogger(__name__)

_PICKLE = re.compile(rb"\x80[\x02-\x05]")


def open_vectors(path: str | Path, *, max_words: int | None = None) -> WordVectors:
    """Open GloVe, MUSE, VecMap, fastText or Polyglot vectors, or a folder that `save` wrote.

    `max_words` keeps only that many of the first usable words.
    """
    if max_words is not None and max_words < 1:
        raise IsdgError("max_words must be at least 1. Leave it out to keep every word.")
    path = locate(path)
    if (path / MANIFEST).is_file():
        return WordVectors(path, max_words)
    with errors_in_file(path):
        if not path.is_file():
            fault = "it is neither a file nor a folder of saved vectors"
            raise IsdgError(
                f"{fault if path.exists() else 'there is no such file'}. "
                "Name a file of word vectors."
            )
        folder = cache_folder() / "vectors" / f"v{FORMAT}" / file_stamp(path)
    with suppress(IsdgError):
        return WordVectors(folder, max_words)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(IsdgError):  # another process converted it meanwhile
                return WordVectors(folder, max_words)
            _convert(path, folder)
    except OSError as error:
        raise IsdgError(
            f"cannot write the vectors' cache in {cache_folder()}: {error.strerror}. "
            "Set ISDG_CACHE to a folder that you can write to."
        ) from error
    vectors = WordVectors(folder, max_words)
    if vectors.counts:
        faults = (f"{kind.replace('_', ' ')} {count:,}" for kind, count in vectors.counts.items())
        log.warning(f"warning: {printable(path)}: {', '.join(faults)}.")
    return vectors


def _convert(path: Path, folder: Path) -> None:
    log.info(f"Converting {printable(path)}; later runs will use the cache.")
    shutil.rmtree(folder, ignore_errors=True)  # it is damaged, if it is there
    counts: Counter[str] = Counter()
    with atomic(folder) as scratch:
        try:
            write_store(scratch, _read(path, counts), counts)
            if file_stamp(path) != folder.name:
                raise IsdgError("it changed while it was read. Run again once it is complete.")
        except IsdgError:
            with errors_in_file(path):  # not around the writing, whose faults are the cache's
                raise


def _read(path: Path, counts: Counter[str]) -> Iterator[Rows]:
    with path.open("rb") as raw, unpacked(raw) as file:
        pickled = _PICKLE.match(file.read(2)) or {".pkl", ".pickle"} & set(path.suffixes)
        file.seek(0)
        yield from read_polyglot(file) if pickled else read_vec(path, counts)
