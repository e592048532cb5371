"""Groups of runs side by side: mean and spread over seeds, and the difference from the first."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from networkx.utils import UnionFind

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.evaluation.averages import benchmark_of, set_groups
from isdg.evaluation.comparing.groups import Group
from isdg.evaluation.question_scores import QuestionScores

log = logging.getLogger(__name__)

_COUNTS_AT_ONCE = 2**20
"""The bootstrap holds at most this many resamples times passages, which is 8 MiB."""


class Gain(NamedTuple):
    """A group's F1 minus that of the group `over`. The interval is None if it is not known."""

    over: str
    f1: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Row:
    """One group's F1 on a set, or on the average of several. None stands for "not known".

    `gain` is over the baseline, and `from_syntax` over the group's control, if it has one.
    """

    sets: str
    scorers: tuple[str, ...]
    group: str
    runs: int
    f1: float
    spread: float | None
    exact_match: float
    gain: Gain | None
    from_syntax: Gain | None
    paper: float | None


def compare(groups: Sequence[Group], only: Sequence[str] = ()) -> list[Row]:
    """Compare each group with the first, on the sets that all runs have and on their averages.

    only: the names of the sets to compare, if not all
    """
    baseline = groups[0]
    runs = [sets for group in groups for sets in group.scores]
    shared = {name: row for name, row in runs[0].items() if all(name in sets for sets in runs)}
    if not shared:
        raise IsdgError("these runs share no test set. Test them on sets of the same names.")
    if missing := [name for name in only if name not in shared]:
        raise IsdgError(
            f"not all of these runs have the set {printable(missing[0])}. They share "
            f"{printable(', '.join(shared))}."
        )
    shared = {name: shared[name] for name in only or shared}
    for name in shared:
        if len(scorers := sorted({sets[name]["scorer"] for sets in runs})) > 1:
            raise IsdgError(
                f"the set {printable(name)} was scored by {' and by '.join(scorers)} in these "
                "runs, whose figures cannot be compared. Test them all with the same `scorer`."
            )
        kept = [run for group in groups for run in group.questions.get(name, ())]
        fingerprints = {(run.fingerprint, len(run.ids)) for run in kept}
        if len({sets[name]["questions"] for sets in runs}) > 1 or len(fingerprints) > 1:
            raise IsdgError(
                f"the set {printable(name)} has other questions in some of these runs. "
                "Test them all on the same file."
            )

    gain = cache(_gain)  # the average of one set is that set
    controls = _controls(groups)
    decoded_alike = len({group.decoding for group in groups}) == 1
    rows = []
    for label, names in [*((name, [name]) for name in shared), *set_groups(shared).items()]:
        for group in groups:
            f1 = group.per_run(names, "f1")
            control = controls.get(group)
            published = [group.paper[name] for name in names if name in group.paper]
            rows.append(
                Row(
                    sets=label,
                    scorers=tuple(dict.fromkeys(shared[name]["scorer"] for name in names)),
                    group=group.name if decoded_alike else f"{group.name} ({group.decoding})",
                    runs=len(f1),
                    f1=fmean(f1),
                    spread=stdev(f1) if len(f1) > 1 else None,
                    exact_match=fmean(group.per_run(names, "exact_match")),
                    gain=None if group is baseline else gain(group, baseline, tuple(names)),
                    from_syntax=gain(group, control, tuple(names)) if control else None,
                    paper=fmean(published) if len(published) == len(names) else None,
                )
            )
    return rows


def _controls(groups: Sequence[Group]) -> dict[Group, Group]:
    """Find each model's control: the first group after the baseline that lacks only its trees."""
    found: dict[Group, Group] = {}
    models = [group for group in groups if group.trees == "parsed"]
    for other in groups[1:] if models else ():
        reason = None
        if other.trees == "mixed":
            reason = "only some of its training and test sets have the `flat` parser"
        elif other.trees in ("flat", "scrambled"):
            unlike = {model: other.differences_from(model) for model in models}
            found = {model: other for model in models if not unlike[model]} | found
            nearest = min(models, key=lambda model: len(unlike[model]))
            if unlike[nearest]:
                reason = f"it differs from {nearest.name} in its {', '.join(unlike[nearest])}"
        if reason:
            log.info(printable(f"{other.name} is no control: {reason}."))
    return found


def _gain(group: Group, over: Group, names: Sequence[str]) -> Gain:
    f1 = fmean(group.per_run(names, "f1")) - fmean(over.per_run(names, "f1"))
    if not set(names) <= group.questions.keys() & over.questions.keys():
        return Gain(over.name, f1, None)
    differences = [_mean_f1(group.questions[x]) - _mean_f1(over.questions[x]) for x in names]
    numbers = passages({name: over.questions[name][0] for name in names})
    return Gain(over.name, f1, interval(differences, numbers))


def passages(sets: dict[str, QuestionScores]) -> list[np.ndarray]:
    """Number each question's passage. Within a benchmark, a shared id marks a translation."""
    alike = UnionFind()
    for name, scores in sets.items():
        for question, passage in zip(scores.ids, scores.passages, strict=True):
            alike.union(passage, (benchmark_of(name), question))
    numbers: dict[object, int] = {}
    return [
        np.array([numbers.setdefault(alike[passage], len(numbers)) for passage in scores.passages])
        for scores in sets.values()
    ]


def _mean_f1(runs: list[QuestionScores]) -> np.ndarray:
    """Return each question's mean F1 over the runs: (questions,) in percent."""
    return 100 * np.array([run.f1 for run in runs]).mean(axis=0)


def interval(
    differences: Sequence[np.ndarray], passages: Sequence[np.ndarray], resamples: int = 2000
) -> tuple[float, float]:
    """Return the 95% percentile interval of the mean over sets of each set's mean difference.

    This paired bootstrap resamples passages, since a passage's questions are not independent.

    differences: for each set, (questions,) one system's score less the other's
    passages:    for each set, (questions,) integers; translations of a passage share theirs
    """
    _, numbers = np.unique(np.concatenate(passages), return_inverse=True)
    count = numbers.max() + 1
    own = np.split(numbers, np.cumsum([len(part) for part in passages])[:-1])
    pairs = zip(own, differences, strict=True)
    sums = np.stack([np.bincount(part, values, count) for part, values in pairs], axis=1)
    sizes = np.stack([np.bincount(part, minlength=count) for part in own], axis=1)

    random, chances = np.random.default_rng(0), np.full(count, 1 / count)
    columns, step = np.hstack([sums, sizes]), max(_COUNTS_AT_ONCE // count, 1)
    pieces = [
        random.multinomial(count, chances, min(step, resamples - done)) @ columns
        for done in range(0, resamples, step)
    ]
    totals, questions = np.hsplit(np.concatenate(pieces), 2)
    usable = (questions > 0).all(axis=1)
    low, high = np.percentile((totals[usable] / questions[usable]).mean(axis=1), [2.5, 97.5])
    return float(low), float(high)
