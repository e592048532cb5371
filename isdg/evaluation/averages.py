"""Which sets are averaged together. Every set counts the same in an average."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from isdg.core.words.scripts import base_language

Sets = Mapping[str, Mapping[str, Any]]
"""The `sets` of results.json."""


def average(sets: Sets) -> dict[str, float]:
    """Average the same-language sets, or all sets if there are none."""
    return _mean(sets, next(iter(by_task(sets).values())))


def averages(sets: Sets) -> list[dict[str, Any]]:
    """Return every average, as the closing rows of a table of scores."""
    rows = []
    for label, names in set_groups(sets).items():
        langs = " ".join(dict.fromkeys(sets[name].get("lang") or "?" for name in names))
        rows.append({"label": label, "langs": langs, **_mean(sets, names)})
    return rows


def set_groups(sets: Sets) -> dict[str, list[str]]:
    """Return the sets of each average by its label: each benchmark's, and then the overall one."""
    groups: dict[str, list[str]] = {}
    for label, names in by_task(sets).items():
        benchmarks: dict[str, list[str]] = {}
        for name in names:
            benchmarks.setdefault(f"{benchmark_of(name)} {label}", []).append(name)
        groups |= {key: part for key, part in benchmarks.items() if 1 < len(part) < len(names)}
        groups[label] = names
    return groups


def benchmark_of(name: str) -> str:
    """The sets of a benchmark are named `BENCHMARK-xx`."""
    return name.partition("-")[0]


def is_cross_language(row: Mapping[str, Any]) -> bool:
    """Whether a set's questions are known to be in another language than its contexts."""
    context, question = base_language(row.get("lang")), base_language(row.get("question_lang"))
    return bool(context and question) and context != question


def by_task(sets: Sets) -> dict[str, list[str]]:
    """Separate same-language from cross-language sets, if there are both."""
    cross = [name for name, row in sets.items() if is_cross_language(row)]
    same = [name for name in sets if name not in cross]
    if same and cross:
        return {"same-language average": same, "cross-language average": cross}
    return {"average": list(sets)}


def _mean(sets: Sets, names: list[str]) -> dict[str, float]:
    return {key: fmean(sets[name][key] for name in names) for key in ("f1", "exact_match")}
