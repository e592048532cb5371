"""Rows that a program holds: a `datasets.Dataset`, a pandas DataFrame or a list of dicts.

Each kind is recognised by its methods, so that neither library is imported.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from isdg.corpora.fields import Columns, Row
from isdg.corpora.formats import NESTING_KEYS, record_rows

_NESTED = {*NESTING_KEYS, "detected_answers", "annotations"}


def is_table(value: object) -> bool:
    """Whether a value is a Dataset or a DataFrame. A `DatasetDict` is a mapping of them."""
    methods = (hasattr(type(value), name) for name in ("with_format", "itertuples"))
    return any(methods) and not isinstance(value, Mapping)


def memory_rows(data: Any, columns: Columns) -> Iterator[Row]:
    """Yield the rows that the same records would give in a file."""
    return record_rows((_as_in_json(record, columns) for record in _records(data)), columns)


def _records(data: Any) -> Iterable[Any]:
    if hasattr(data, "itertuples"):
        if all(name is not None and name not in data.columns for name in data.index.names):
            data = data.reset_index()  # a named index, such as `id`, is a column
        headings = list(map(str, data.columns))
        # A space tells two columns of one name apart as keys, and is ignored in a field's name.
        keys = [name + " " * headings[:index].count(name) for index, name in enumerate(headings)]
        return (dict(zip(keys, row, strict=True)) for row in data.itertuples(False, None))
    if hasattr(data, "format") and data.format["type"] != "custom":
        return data.with_format(None)  # Python's own values, unless a transform makes the rows
    return data


def _as_in_json(record: Any, columns: Columns) -> Any:
    """Only the values that are read are converted, since another column may hold embeddings."""
    if not isinstance(record, Mapping):
        return record
    keys = tuple(map(str, record))
    used = {keys[index] for _, index in columns.layout(keys)} | _NESTED
    pairs = zip(keys, record.values(), strict=True)
    return {key: _plain(value) if key in used else value for key, value in pairs}


def _plain(value: Any) -> Any:
    """Arrays and tensors become lists, and every kind of missing value becomes None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float) and math.isnan(value):
        return None
    return str(value) if type(value) is int else value  # numbers in JSON are read as text
