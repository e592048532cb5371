"""From the logits of a set to its answers, its scores and the best no-answer threshold."""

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
from isdg.evaluation.averages import is_cross_language
from isdg.evaluation.runs import Record
from isdg.evaluation.scoring import KINDS, Totals, score_answer
from isdg.models.decoding import Decoded, Decoder, Logits, best_threshold

T = TypeVar("T")


@dataclass(frozen=True)
class SetPredictions:
    """A set's decoded questions: all of them, unless the Trainer limits the batches."""

    source: PreparedSet
    examples: list[Example]
    decoded: list[Decoded]

    @classmethod
    def of(
        cls, source: PreparedSet, logits: Mapping[int, Logits], decoder: Decoder
    ) -> "SetPredictions":
        """logits: by the number of their window"""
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
        """This set's entry in results.json."""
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
        """The F1 that answering earns over abstaining."""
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
        """Every process decodes every question. A window that two of them read counts once."""
        gathered, self._logits = from_all_processes(self._logits), defaultdict(dict)
        return [
            SetPredictions.of(
                batches.source, {k: x for part in gathered for k, x in part[index].items()}, decoder
            )
            for index, batches in enumerate(batches_of(loaders))
        ]


def batches_of(loaders: Any) -> list[EvaluationBatches]:
    """loaders: a Trainer's, for validation, testing or prediction"""
    return [loader.sampler for loader in (loaders if isinstance(loaders, list) else [loaders])]


def logged_scores(
    split: str, scores: Mapping[str, Mapping[str, Any]], weights: Mapping[str, float]
) -> dict[str, float]:
    """Each set's, and their means. Cross-language sets are averaged apart, unless all are such."""
    counted = [name for name in scores if weights[name]]
    cross = [name for name in counted if is_cross_language(scores[name])]
    same = [name for name in counted if name not in cross]
    means = {"": same, "cross_language_": cross} if same and cross else {"": counted}
    logged = {
        f"{split}/{name}/{key}": float(value)
        for name, row in scores.items()
        for key, value in row.items()
        if key.startswith(KINDS)
    }
    for metric in ("f1", "exact_match"):
        logged |= {f"{split}/{name}/{metric}": row[metric] for name, row in scores.items()}
        for prefix, names in means.items():
            values = [scores[name][metric] for name in names]
            logged[f"{split}/{prefix}{metric}"] = fmean(values, [weights[name] for name in names])
    return logged


def _place(gold: Gold, example: Example, context: int) -> int | None:
    """Where an answer stands in one context, if it does."""
    places = (one for one in (gold, *(example.occurrences or ())) if one.start is not None)
    return next(
        (one.start for one in places if (one.context, one.text) == (context, gold.text)), None
    )


def tune_threshold(outcomes: Sequence[SetPredictions]) -> float | None:
    """The no-answer threshold with the best F1, or None if every question has an answer.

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
