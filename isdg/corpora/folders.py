"""Write questions into a folder, with a subfolder for each language if there are several."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from isdg.core.files import atomic, scratch_beside
from isdg.core.outputs import Outputs
from isdg.core.schema import Example
from isdg.corpora import writing
from isdg.corpora.languages import folder_language

log = logging.getLogger(__name__)

WRITERS: dict[str, Callable[[Path, str], AbstractContextManager[writing.Add]]] = {
    "xqa": writing.xqa_writer,
    "squad": lambda folder, split: writing.squad_writer(folder / f"{split}.json"),
    "jsonl": lambda folder, split: writing.jsonl_writer(folder / f"{split}.jsonl"),
}


def write_folder(
    examples: Iterable[Example],
    folder: Path,
    to: str,
    split: str,
    *,
    inputs: Sequence[Path],
    overwrite: bool,
) -> dict[Path, int]:
    """Write in one pass, and return the number of questions in each folder.

    The files are moved into place only once all are whole and `Outputs` allows them all.
    """
    writing.check_split(split)
    outputs = Outputs(inputs=inputs, overwrite=overwrite)
    outputs.check_folder(folder)
    with ExitStack() as stack:
        if not folder.exists():
            stack.callback(_remove_if_empty, folder)
        scratch = stack.enter_context(scratch_beside(folder / split))
        counts = _write_languages(examples, scratch, to, split)
        places = {lang: folder / lang if len(counts) > 1 else folder for lang in sorted(counts)}
        moves = {
            file: place / file.name
            for lang, place in places.items()
            for file in (scratch / lang).iterdir()
        }
        outputs.check(moves)
        for file, target in moves.items():
            with atomic(target) as new:
                shutil.move(file, new)
    if overwrite and moves:
        _warn_of_leftovers(folder, set(moves.values()), outputs)
    return {place: counts[lang] for lang, place in places.items()}


def _write_languages(
    examples: Iterable[Example], scratch: Path, to: str, split: str
) -> Counter[str]:
    counts: Counter[str] = Counter()
    adders: dict[str, writing.Add] = {}
    with ExitStack() as stack:
        for example in examples:
            lang = example.lang or "und"
            if lang not in adders:
                adders[lang] = stack.enter_context(WRITERS[to](scratch / lang, split))
            adders[lang](example)
            counts[lang] += 1
    return counts


def _warn_of_leftovers(folder: Path, written: set[Path], outputs: Outputs) -> None:
    """Name the files that an earlier run, with other languages, wrote to other places."""
    name = min(file.name for file in written)
    nested = (file for file in sorted(folder.glob(f"*/{name}")) if folder_language(file))
    for file in (folder / name, *nested):
        if file.exists() and file not in written and not outputs.is_input(file):
            log.warning(f"warning: {file} is not from this run, and is left as it was.")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
