"""How a checkpoint's model settings meet those that were given. Both are plain values."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from isdg.config import STORED_GROUPS
from isdg.models.settings import without_path

Settings = Mapping[str, Any]
"""A config's `model`, or a part of it."""


class Difference(NamedTuple):
    key: str
    stored: Any
    given: Any

    def __str__(self) -> str:
        return f"model.{self.key} is {self.stored}, not {self.given}"


def differences(stored: Settings, given: Settings) -> list[Difference]:
    """A value that is not given, or is `auto`, agrees with any."""
    ours = dict(_flat(given))
    if "backbone" in ours and without_path(str(ours["backbone"])) == stored.get("backbone"):
        del ours["backbone"]  # an export keeps only the name of the folder
    return [
        Difference(key, value, ours[key])
        for key, value in _flat(stored)
        if ours.get(key, value) not in (value, "auto") and value != "auto"
    ]


def overridden(stored: Settings, given: Settings) -> dict[str, Any]:
    """A group that is given as a mapping keeps its other stored values."""
    merged = {**stored, **given}
    for name in STORED_GROUPS.keys() & stored.keys() & given.keys():
        if isinstance(given[name], Mapping):
            merged[name] = {**stored[name], **given[name]}
    return merged


def _flat(settings: Settings) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if name in STORED_GROUPS:
            for key, item in (value or {}).items():
                yield f"{name}.{key}", list(item) if isinstance(item, tuple) else item
        else:
            yield name, value
