"""Decoding a set's logits into answers, scoring them, and tuning the no-answer threshold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
import torch.distributed as dist
from torch import Tensor

from isdg.core.schema import Example, Gold
from isdg.datamodules.batching import EvaluationBatches
from isdg.datamodules.preparing import PreparedSet
from isdg.evaluation.averages import Sets, by_task
from isdg.evaluation.runs import Record
from isdg.evaluation.scoring import KINDS, Totals, score_answer
from isdg.models.decoding import Decoded, Decoder, Logits, best_threshold

T = TypeVar("T")


@dataclass(frozen=True)
class SetPredictions:
    """A set's decoded questions. Some are missing if the Trainer limits the batches."""

    source: PreparedSet
    examples: list[Example]
    decoded: list[Decoded]

    @classmethod
    def of(
        cls, source: PreparedSet, logits: Mapping[int, Logits], decoder: Decoder
    ) -> "SetPredictions":
        """Decode each question whose windows all have logits, which are keyed by window."""
        examples, decoded = [], []
        for index, example in enumerate(source.questions.examples):
            numbers = source.store.windows_of(index)
            if all(number in logits for number in numbers):
                rows = [logits[number] for number in numbers]
                examples.append(example)
                decoded.append(decoder(example, zip(source.windows_of(index), rows, strict=True)))
        return cls(source, examples, decoded)

    @property
    def name(self) -> str:
        return self.source.questions.name

    def summary(self, threshold: float | None, decoder: Decoder) -> dict[str, Any]:
        """Return this set's entry in results.json."""
        questions = self.source.questions
        totals = Totals()
        for example, decoded in zip(self.examples, self.decoded, strict=True):
            totals.add(example, *self.score(decoded.text(threshold), example))
        return {
            "lang": questions.lang,
            "question_lang": questions.question_lang,
            "questions": len(self.examples),
            **totals.means(),
            "scorer": questions.scorer,
            "oracle": self.source.oracle(),
            "oracle_capped": self.source.oracle(decoder),
            "counts": self.source.counts(),
        }

    def records(self, threshold: float | None) -> Iterator[Record]:
        for example, decoded in zip(self.examples, self.decoded, strict=True):
            answer, found = decoded.located(threshold)[0]
            number = found or 0
            exact, f1 = self.score(answer.text, example) if example.labelled else (None, None)
            yield Record(
                id=example.id,
                question=example.question,
                context=example.contexts[number],
                gold=[(gold.text, _place(gold, example, number)) for gold in example.answers],
                text=answer.text,
                start=answer.start,
                end=answer.end,
                score=answer.score,
                no_answer=decoded.no_answer,
                exact_match=exact,
                f1=f1,
                document=example.sources[number] if example.offsets else None,
                context_start=example.offsets[number] if example.offsets else 0,
            )

    def gain(self, decoded: Decoded, example: Example) -> float:
        """Return the F1 of answering minus the F1 of abstaining."""
        return self.score(decoded.text(None), example)[1] - self.score("", example)[1]

    def score(self, text: str, example: Example) -> tuple[float, float]:
        return score_answer(text, example, self.source.questions.scorer, example.lang)


class Evaluation:
    """Collects the logits of one pass over some sets."""

    def __init__(self) -> None:
        self._logits: defaultdict[int, dict[int, Logits]] = defaultdict(dict)

    def add(self, loader: int, windows: Sequence[int], logits: Tensor) -> None:
        """logits: (windows, tokens, 2)"""
        self._logits[loader].update(zip(windows, logits.cpu().numpy(), strict=True))

    def decode(self, loaders: Any, decoder: Decoder) -> list[SetPredictions]:
        """Decode all questions in every process. A window that was read twice counts once."""
        gathered, self._logits = from_all_processes(self._logits), defaultdict(dict)
        return [
            SetPredictions.of(
                batches.source, {k: x for part in gathered for k, x in part[index].items()}, decoder
            )
            for index, batches in enumerate(batches_of(loaders))
        ]


def batches_of(loaders: Any) -> list[EvaluationBatches]:
    """Return the samplers of a Trainer's loaders for validation, testing or prediction."""
    return [loader.sampler for loader in (loaders if isinstance(loaders, list) else [loaders])]


def logged_scores(split: str, scores: Sets, weights: Mapping[str, float]) -> dict[str, float]:
    """Return the values to log: each set's scores, and their weighted means."""
    logged = {
        f"{split}/{name}/{key}": float(value)
        for name, row in scores.items()
        for key, value in row.items()
        if key in ("f1", "exact_match") or key.startswith(KINDS)
    }
    tasks = by_task({name: row for name, row in scores.items() if weights[name]})
    for prefix, names in zip(("", "cross_language_"), tasks.values(), strict=False):
        for metric in ("f1", "exact_match"):
            values = [scores[name][metric] for name in names]
            logged[f"{split}/{prefix}{metric}"] = fmean(values, [weights[name] for name in names])
    return logged


def _place(gold: Gold, example: Example, context: int) -> int | None:
    """Return the answer's offset in this context, or None if it lies elsewhere."""
    places = (one for one in (gold, *(example.occurrences or ())) if one.start is not None)
    return next(
        (one.start for one in places if (one.context, one.text) == (context, gold.text)), None
    )


def tune_threshold(outcomes: Sequence[SetPredictions]) -> float | None:
    """Return the no-answer threshold with the best F1, or None if every question has an answer.

    A question counts as much as its set's weight.
    """
    outcomes = [outcome for outcome in outcomes if outcome.source.questions.weight]
    if not any(example.unanswerable for outcome in outcomes for example in outcome.examples):
        return None
    rows = [
        (decoded.no_answer, outcome.source.questions.weight * outcome.gain(decoded, one))
        for outcome in outcomes
        for one, decoded in zip(outcome.examples, outcome.decoded, strict=True)
    ]
    return best_threshold(*np.array(rows).T)


def from_all_processes(value: T) -> list[T]:
    if not (dist.is_available() and dist.is_initialized()):
        return [value]
    values = [value] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values
