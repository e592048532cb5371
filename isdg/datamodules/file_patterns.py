"""A set whose path is a folder or a pattern becomes a set for each of its files."""

import glob
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from isdg.core.display import first_few, printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.languages import language_code, selects
from isdg.corpora import tydi, xqa
from isdg.corpora.benchmark_files import named_languages
from isdg.corpora.formats import holds_questions
from isdg.corpora.languages import folder_language
from isdg.datamodules.data_files import SUFFIX, DataFile, DataRows, check_names, file_names

log = logging.getLogger(__name__)


def expanded(files: Mapping[str, DataFile]) -> dict[str, DataFile]:
    """Replace folders and patterns by sets named `NAME-xx`, after their language or their file."""
    sets = []
    for name, file in files.items():
        if isinstance(file, DataRows) or (paths := _matches(file)) is None:
            sets.append((name, file))
            continue
        for ending, path in zip(_endings(paths), paths, strict=True):
            sets.append((f"{name}-{ending}", replace(file, path=str(path))))
    check_names([name for name, _ in sets])
    return dict(sets)


def _matches(file: DataFile) -> list[Path] | None:
    """List the files of a folder or pattern. Return None for one file, or for an XQA folder."""
    path = locate(file.path)
    if path.is_dir():
        if any(map(xqa.splits_in, (path, *path.iterdir()))):
            return None
        found = [one for one in sorted(path.rglob("*")) if _is_data(one, path)]
    elif re.search(r"[*?[]", file.path) and not Path(str(path).partition("#")[0]).exists():
        names = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        found = [one for one in map(Path, names) if not _is_documents_half(one)]
    else:
        return None
    wanted = language_code(file.lang), language_code(file.question_lang)
    if paths := [one for one in found if all(map(_may_be, wanted, _languages(one)))]:
        return _with_questions(paths, file)
    which = "in that language " if found else ""
    raise IsdgError(
        f"{printable(file.path)}: no file of questions {which}was found. Check the path; "
        "`isdg download` fetches the public data sets."
    )


def _with_questions(paths: list[Path], file: DataFile) -> list[Path]:
    """Skip files such as `dataset_info.json`. If all are such, reading them gives the error."""

    def is_corpus(path: Path) -> bool:
        is_streamed = path.is_dir() or xqa.find_split(path) or tydi.is_tydi(path)
        return bool(is_streamed) or holds_questions(path, (file.columns or {}).get("question"))

    kept = list(filter(is_corpus, paths))
    if kept and (skipped := first_few(printable(path) for path in paths if path not in kept)):
        log.warning(f"warning: skipped files that have no `question` column or key: {skipped}.")
    return kept or paths


def _is_data(path: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
    is_text = path.name.lower().removesuffix(".gz").endswith(".txt")  # a licence, or a README
    return path.is_file() and bool(SUFFIX.search(path.name)) and not (hidden or is_text)


def _is_documents_half(path: Path) -> bool:
    return any(path == split.documents for split in xqa.splits_in(path.parent))


def _languages(path: Path) -> tuple[str | None, str | None]:
    """Return the languages of the contexts and of the questions, as far as the path tells."""
    context, question = named_languages(path)
    context = context or folder_language(path)
    return context, question or context


def _may_be(wanted: str | None, named: str | None) -> bool:
    return wanted is None or named is None or selects(wanted, named)


def _endings(paths: Sequence[Path]) -> list[str]:
    pairs = [_languages(path) for path in paths]
    if len(set(pairs)) < len(pairs) or not all(context for context, _ in pairs):
        return file_names([str(path) for path in paths])
    crossed = any(context != question for context, question in pairs)
    return [f"{context}-{question}" if crossed else str(context) for context, question in pairs]
