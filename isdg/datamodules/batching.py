"""Which windows an epoch draws, how they are batched, and which process reads each batch.

Both samplers are `DistributedSampler`s, so that Lightning does not divide their batches again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch.utils.data import DistributedSampler

from isdg.datamodules.preparing import PreparedSet
from isdg.features.batching import evaluation_batches
from isdg.graph.nodes import Ints

_BATCHES_PER_POOL = 50
"""Windows are sorted by length only within pools of this many batches, so that epochs differ."""


class Paragraphs(NamedTuple):
    """The question and paragraph of each window, sorted by question and then by paragraph.

    questions: (windows,) counted from 0 without gaps
    ranks:     (windows,) the rank of the window's paragraph, 0 for the best
    answered:  (windows,) whether the window shows a gold span; each question has such a window
    """

    questions: Ints
    ranks: Ints
    answered: np.ndarray

    def draw(self, count: int, random: Generator) -> list[Ints]:
        """Draw `count` paragraphs of each question, and return each question's windows.

        The first paragraph drawn has an answer. A paragraph's chance goes with 1 / (rank + 1).
        """
        begins = (np.diff(self.questions, prepend=-1) != 0) | (np.diff(self.ranks, prepend=-1) != 0)
        firsts = np.flatnonzero(begins)
        questions, ranks = self.questions[firsts], self.ranks[firsts]
        answered = np.logical_or.reduceat(self.answered, firsts)
        places = np.arange(len(firsts)) - questions.searchsorted(questions)

        # Taking the shortest of exponential waits is a weighted draw without replacement.
        for_answer, waits = random.exponential(ranks + 1.0, (2, len(firsts)))
        waits[np.lexsort((for_answer, ~answered, questions))[places == 0]] = -1
        chosen = np.zeros(len(firsts), bool)
        chosen[np.lexsort((waits, questions))[places < count]] = True
        windows = np.flatnonzero(chosen[begins.cumsum() - 1])
        return np.split(windows, np.flatnonzero(np.diff(self.questions[windows])) + 1)


class EpochPlan:
    """An epoch as a list of units. A unit is a window or, given `paragraphs`, a whole question.

    sizes:   the number of units in each set
    weights: how many times an epoch goes through each set
    """

    def __init__(
        self,
        sizes: Sequence[int],
        weights: Sequence[float],
        paragraphs: Paragraphs | None = None,
        per_question: int = 2,
    ) -> None:
        self.sizes, self.paragraphs, self.per_question = sizes, paragraphs, per_question
        self.shares = [
            max(round(size * weight), 1) if size * weight else 0
            for size, weight in zip(sizes, weights, strict=True)
        ]

    def __len__(self) -> int:
        return sum(self.shares)

    def draw(self, random: Generator) -> list[list[int]]:
        """Return the windows of each unit. A repeated question gets a new draw of paragraphs."""
        units = self._mix(random).tolist()
        if self.paragraphs is None:
            return [[unit] for unit in units]
        repeats = max(Counter(units).values())
        passes = [self.paragraphs.draw(self.per_question, random) for _ in range(repeats)]
        draws = [iter(of_question) for of_question in zip(*passes, strict=True)]
        return [next(draws[unit]).tolist() for unit in units]

    def _mix(self, random: Generator) -> Ints:
        """Fill each set's share with whole passes over the set, and then with a random sample."""
        parts, first = [], 0
        for size, share in zip(self.sizes, self.shares, strict=True):
            passes, rest = divmod(share, max(size, 1))
            parts.append(first + np.tile(np.arange(size), passes))
            if rest:
                parts.append(first + random.choice(size, rest, replace=False))
            first += size
        return np.concatenate(parts)


class Step(list[int]):
    """The windows of one training batch. `units`, (windows,), numbers the unit of each."""

    def __init__(self, units: Sequence[Sequence[int]]) -> None:
        super().__init__(window for unit in units for window in unit)
        self.units = np.repeat(np.arange(len(units)), [len(unit) for unit in units])


class TrainingBatches(DistributedSampler[Step]):
    """One process's training batches. Only seed and epoch decide them, so that a fit can resume.

    At every step, all processes read windows of about the same length.

    lengths: (windows,)
    size:    the number of units in a batch
    plan:    by default, an epoch has each window once
    """

    def __init__(
        self,
        lengths: Ints,
        size: int,
        *,
        seed: int,
        rank: int = 0,
        processes: int = 1,
        plan: EpochPlan | None = None,
    ) -> None:
        self.plan = EpochPlan([len(lengths)], [1]) if plan is None else plan
        self.lengths, self.seed = lengths, seed
        self.rank, self.processes = rank, processes
        self.step_size = size * processes
        self.epoch = 0
        self._resumed_at = (0, 0)

    def resume(self, epoch: int, batch: int) -> None:
        """Skip this epoch's earlier batches. `len` still counts them, as Lightning does."""
        self.epoch, self._resumed_at = epoch, (epoch, batch)

    def __len__(self) -> int:
        return -(-len(self.plan) // self.step_size)

    def __iter__(self) -> Iterator[Step]:
        random = np.random.default_rng([self.seed, self.epoch])
        units, sizes = self.plan.draw(random), self.lengths.tolist()
        lengths = np.array([max(sizes[window] for window in unit) for unit in units])
        steps = []
        for pool in _chunks(random.permutation(len(units)), self.step_size * _BATCHES_PER_POOL):
            steps += _chunks(pool[np.argsort(lengths[pool], kind="stable")], self.step_size)
        epoch, done = self._resumed_at
        for index in random.permutation(len(steps))[done if epoch == self.epoch else 0 :]:
            # The short step repeats units rather than leave a process with none.
            step = np.resize(steps[index], max(len(steps[index]), self.processes))
            yield Step([units[unit] for unit in step[self.rank :: self.processes]])


class EvaluationBatches(DistributedSampler[list[int]]):
    """One process's batches of the set `source`. `total` counts the batches of all processes."""

    def __init__(self, source: PreparedSet, size: int, *, rank: int, processes: int) -> None:
        lengths = source.store.rows["tokens"]
        self.source, self.total = source, -(-len(lengths) // size)
        self._batches = evaluation_batches(lengths, size, rank=rank, processes=processes)

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self._batches)


def _chunks(values: Ints, size: int) -> list[Ints]:
    return [values[start : start + size] for start in range(0, len(values), size)]
