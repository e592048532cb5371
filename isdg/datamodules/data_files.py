"""Turning each form that `data.train` and the other splits take into files by name."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, get_type_hints

from jsonargparse import ArgumentError, ArgumentParser

from isdg.core.digests import digest
from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import ScorerName
from isdg.corpora.fields import Columns
from isdg.corpora.in_memory import is_table, memory_rows
from isdg.parsing import Parser
from isdg.retrieval import RankerName

_NAME = re.compile(r"\w[\w.+-]{0,99}")
SUFFIX = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|txt|parquet|xlsx)(?:\.gz)?(?=#|$)", re.IGNORECASE)


@dataclass(frozen=True)
class DataFile:
    """A file of questions.

    Args:
        path: A file in any supported format, which may be gzipped. A folder, or a pattern such as
            `xquad.*.json`, gives a set for each file.
        lang: The language of the contexts. In a file of several languages, it selects one.
        question_lang: The language of the questions, if it differs.
        scorer: A published benchmark defaults to its official scorer, and other files to `unicode`.
        parser: The parser for this file, in place of `data.parser`.
        ranker: The ranker for this file, in place of `data.ranker`.
        vectors: The file of word vectors for this file, in place of `data.vectors`.
        sample: Take only this many questions, drawn at random.
        sample_seed: The seed of that draw, which does not depend on the run's seed.
        weight: In `train`, how many times an epoch goes through the set. In `val`, the set's weight
            in the score that chooses the best checkpoint; a set of weight 0 is only logged.
        columns: The file's own names for fields, as in `{context: review}`.
    """

    path: str
    lang: str | None = None
    question_lang: str | None = None
    scorer: ScorerName | None = None
    parser: str | Parser | None = None
    ranker: RankerName | None = None
    vectors: str | None = None
    sample: int | None = None
    sample_seed: int = 0
    weight: float = 1.0
    columns: dict[str, str] | None = None


_OPTIONS = get_type_hints(DataFile)


@dataclass(frozen=True)
class DataRows(DataFile):
    """Questions in memory, with a file's options. `path` only names them in messages."""

    rows: Any = field(default=None, repr=False, compare=False)

    def digest(self) -> str:
        """Hash the fields that are read, in the order of the rows."""
        return digest([digest(repr(row)) for row in memory_rows(self.rows, Columns(self.columns))])


# jsonargparse takes the first type that fits. It merges only the first type, field by field, with
# earlier configs. The second type lets faulty values through, for `named_files` to explain.
if TYPE_CHECKING:
    SplitFiles = Any  # a program may also give a Dataset or a DataFrame
else:
    SplitFiles = dict[str, DataFile] | dict[Any, Any] | list[Any] | str | DataFile | Path | None
"""Sets by name, a list of sets, or one. Each is a path, rows, a `DataFile` or a dict of fields."""


def named_files(given: SplitFiles, split: str) -> dict[str, DataFile]:
    """An unnamed file is named after its path, and unnamed rows after their split."""
    where = f"data.{split}"
    if given is None:
        return {}
    if isinstance(given, Mapping) and not _describes_set(given):
        if any(isinstance(name, bool | None) for name in given):
            raise IsdgError(
                f"{where}: YAML did not read a set's name, such as `no`, as text. Put it in quotes."
            )
        names = [str(name) for name in given]
        files = [_data_file(file, f"{where}.{name}") for name, file in given.items()]
    else:
        is_list = isinstance(given, Sequence) and not (isinstance(given, str) or _is_rows(given))
        places = [f"{where}[{index}]" for index in range(len(given))] if is_list else [where]
        files = list(map(_data_file, given if is_list else [given], places))
        names = file_names([split if isinstance(one, DataRows) else one.path for one in files])
    check_names(names)
    return dict(zip(names, files, strict=True))


def check_names(names: Sequence[str]) -> None:
    """A set's name becomes the name of its files, and some file systems ignore case."""
    taken: dict[str, str] = {}
    for name in names:
        if not _NAME.fullmatch(name):
            raise IsdgError(f"{name!r} cannot name a set. Use letters, digits, '.', '-' and '_'.")
        if other := taken.get(name.casefold()):
            both = repr(name) if other == name else f"{other!r} and {name!r}, alike but for case"
            raise IsdgError(f"two sets are named {both}. Rename one of them.")
        taken[name.casefold()] = name


def _describes_set(given: Mapping[Any, Any]) -> bool:
    """Whether a mapping holds the fields of one set, and not sets by name."""
    path = given.get("path")
    return isinstance(path, str | os.PathLike) or is_table(path) or _may_be_rows(given.get("rows"))


def _may_be_rows(given: object) -> bool:
    return isinstance(given, list | tuple) or is_table(given)


def _is_rows(given: object) -> bool:
    """Whether a value is rows of questions. A list of dicts may also be a list of sets."""
    if not isinstance(given, list | tuple) or not given or not isinstance(given[0], Mapping):
        return is_table(given)
    first = given[0]
    if _describes_set(first):
        return "question" in dict(Columns().layout(tuple(map(str, first))))
    return not first.keys() <= _OPTIONS.keys()


def _data_file(given: object, where: str) -> DataFile:
    if _is_rows(given):
        given = {"rows": given}
    if isinstance(given, Mapping) and "rows" in given:
        options = dict(given)
        rows = options.pop("rows")
        if "path" in options or not _may_be_rows(rows):
            raise IsdgError(
                f"{where}: `rows` takes a Dataset, a DataFrame or a list of dicts, in place of "
                "`path`."
            )
        return DataRows(**vars(_data_file({**options, "path": where}, where)), rows=rows)
    if isinstance(given, str | os.PathLike):
        given = {"path": given}
    if isinstance(given, Mapping):
        typed = {key: _typed(key, value, where) for key, value in given.items()}
        given = replace(DataFile(""), **{key: x for key, x in typed.items() if x is not None})
    if not isinstance(given, DataFile):
        raise IsdgError(
            f"{where}: {quoted(str(given))} is no file. Give a path, or {{path: FILE, lang: en}}. "
            "In Python you may also give a Dataset, a DataFrame or a list of dicts."
        )
    if not isinstance(given.path, str | os.PathLike):
        raise IsdgError(f"{where}: `path` names a file. Give data in memory as {{'rows': DATA}}.")
    if not given.path:
        raise IsdgError(f"{where} has no `path`. Write {{path: FILE, lang: en}}.")
    # DataFile does not check this itself, because jsonargparse would bury the message.
    if (given.sample is not None and given.sample < 1) or not 0 <= given.weight < math.inf:
        raise IsdgError(f"{where}: `sample` must be at least 1, and `weight` at least 0.")
    return replace(given, path=os.fspath(given.path))


def _typed(key: Any, value: Any, where: str) -> Any:
    """Check and convert a set's option as the command line does, which builds a `class_path`."""
    if (hint := _OPTIONS.get(key)) is None:
        raise IsdgError(
            f"{where}: a set has no option {quoted(str(key))}. It has {', '.join(_OPTIONS)}."
        )
    if value is None or (key == "path" and _may_be_rows(value)):
        return value  # for `_data_file` to drop or to explain
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is False and key in ("lang", "question_lang"):
        value = "no"  # how YAML reads Norwegian's code
    if isinstance(value, str if hint in (str, str | None) else Parser):
        return value
    parser = ArgumentParser(exit_on_error=False)
    parser.add_argument("--value", type=hint)
    try:
        return parser.instantiate(parser.parse_object({"value": value})).value
    except ArgumentError as error:
        causes = re.findall(
            r"^\s*- (?!Expected a <class 'NoneType'>)(.+)", str(error), re.MULTILINE
        )
        cause = causes[-1] if causes else str(error).splitlines()[-1].strip()
        raise IsdgError(
            f"{where}.{key} cannot be {quoted(str(value))}: {printable(cause.rstrip(':'))}."
        ) from None


def file_names(paths: Sequence[str]) -> list[str]:
    """Name each file by its stem, with its folder in front where stems clash."""
    parts = [PureWindowsPath(SUFFIX.sub("", path.removeprefix("sample:"))).parts for path in paths]
    short = [_valid(path[-1:]).casefold() for path in parts]
    names: list[str] = []
    for path, own in zip(parts, short, strict=True):
        name = base = _valid(path[-2:] if short.count(own) > 1 else path[-1:])
        number = 1
        while name.casefold() in map(str.casefold, names):
            name = f"{base}-{(number := number + 1)}"
        names.append(name)
    return names


def _valid(parts: Sequence[str]) -> str:
    """Join parts into a valid name, which leaves room for `-holdout` and a language."""
    return re.sub(r"[^\w.+-]+", "-", "-".join(parts))[-70:].strip(".+-") or "set"
