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
from isdg.evaluation.comparing.bootstrap import interval
from isdg.evaluation.comparing.groups import Group
from isdg.evaluation.question_scores import QuestionScores

log = logging.getLogger(__name__)


class Gain(NamedTuple):
    """F1 less that of the group named `over`. The interval is None where it is not known."""

    over: str
    f1: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Row:
    """One group's F1 on a set, or on the average of several. None stands for "not known".

    gain:        over the baseline
    from_syntax: over the group's control, if that is among the others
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


def compare(groups: Sequence[Group]) -> list[Row]:
    """For each set that all runs have, and for their averages. The first group is the baseline."""
    baseline = groups[0]
    runs = [sets for group in groups for sets in group.scores]
    shared = {name: row for name, row in runs[0].items() if all(name in sets for sets in runs)}
    if not shared:
        raise IsdgError("these runs share no test set. Test them on sets of the same names.")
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
    """For a group that reads trees, the first after the baseline that lacks only those."""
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
    return Gain(over.name, f1, _interval(over, group, names))


def _interval(baseline: Group, group: Group, names: Sequence[str]) -> tuple[float, float] | None:
    if not set(names) <= group.questions.keys() & baseline.questions.keys():
        return None
    differences = [
        _mean_f1(group.questions[name]) - _mean_f1(baseline.questions[name]) for name in names
    ]
    return interval(differences, passages({name: baseline.questions[name][0] for name in names}))


def passages(sets: dict[str, QuestionScores]) -> list[np.ndarray]:
    """A number for each question's passage. In one benchmark a shared id marks a translation."""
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
    """returns: (questions,) in percent"""
    return 100 * np.array([run.f1 for run in runs]).mean(axis=0)
