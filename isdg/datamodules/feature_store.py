"""Windows on disk: flat, memory-mapped arrays and a manifest."""

import json
import shutil
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from isdg.core.files import atomic
from isdg.features.windows import TOKEN, Window
from isdg.graph.edges import LINK
from isdg.graph.nodes import Records

FORMAT = 5
"""Every cache key includes this. Raise it whenever the same input would give other features."""

_LABELS = ("example", "context", "null", "first", "last")
_RAGGED = {"tokens": TOKEN, "links": LINK, "spelling": np.dtype(np.uint8)}
ROW = np.dtype(
    [
        *((name, "<i4") for name in _LABELS),
        *((column, "<i8") for name in _RAGGED for column in (f"{name}_offset", name)),
    ]
)
_ARRAYS: dict[str, np.dtype[Any]] = {"rows": ROW, **_RAGGED}


class FeatureStore:
    """The windows of one set of questions, ordered by question."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureStore, (self.folder,)  # a worker process maps the files anew

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Window:
        row = self.rows[index].item()
        places = zip(_RAGGED, row[len(_LABELS) :: 2], row[len(_LABELS) + 1 :: 2], strict=True)
        arrays = [self._arrays[name][offset : offset + size] for name, offset, size in places]
        return Window._make([*row[: len(_LABELS)], *arrays])

    @property
    def rows(self) -> Records:
        """(windows,) of ROW"""
        return self._arrays["rows"]

    @property
    def counts(self) -> dict[str, int]:
        return self._manifest()["counts"]

    def windows_of(self, example: int) -> range:
        return range(*self._examples.searchsorted([example, example + 1]))

    def is_whole(self) -> bool:
        try:
            return bool(self._manifest()["checksums"] == _checksums(self.folder))
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def write(self, windows: Iterable[Window], counts: Mapping[str, int]) -> None:
        """Store the windows. `counts` is read afterwards, since making the windows adds to it."""
        if self.folder.exists() and not self.is_whole():
            shutil.rmtree(self.folder, ignore_errors=True)
        try:
            with atomic(self.folder) as scratch:
                scratch.mkdir()
                _write_arrays(scratch, windows)
                manifest = {"format": FORMAT, "counts": counts, "checksums": _checksums(scratch)}
                (scratch / "manifest.json").write_text(json.dumps(manifest))
        except OSError:
            if not self.is_whole():  # otherwise another process wrote the same windows first
                raise

    def _manifest(self) -> Any:
        return json.loads((self.folder / "manifest.json").read_bytes())

    @cached_property
    def _examples(self) -> np.ndarray:
        return self.rows["example"].astype(np.int64)

    @cached_property
    def _arrays(self) -> dict[str, Records]:
        return {name: _map(self.folder / f"{name}.bin", kind) for name, kind in _ARRAYS.items()}


def _write_arrays(folder: Path, windows: Iterable[Window]) -> None:
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in _ARRAYS}
        offsets = dict.fromkeys(_RAGGED, 0)
        for window in windows:
            row = list(window[: len(_LABELS)])
            for name in _RAGGED:
                array = getattr(window, name)
                files[name].write(array.tobytes())
                row += [offsets[name], len(array)]
                offsets[name] += len(array)
            files["rows"].write(np.array(tuple(row), ROW).tobytes())


def _map(path: Path, kind: np.dtype[Any]) -> Records:
    return np.asarray(np.memmap(path, kind, mode="r")) if path.stat().st_size else np.empty(0, kind)


def _checksums(folder: Path) -> dict[str, int]:
    sums = dict.fromkeys(_ARRAYS, 0)
    for name in sums:
        with (folder / f"{name}.bin").open("rb") as file:
            while block := file.read(1 << 20):
                sums[name] = zlib.crc32(block, sums[name])
    return sums
