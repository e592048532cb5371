"""Exact match and F1 as the official scripts count them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from isdg.core.schema import Example, ScorerName
from isdg.evaluation.scoring import Totals, score_answer


class AnswerScores(Metric):
    """Exact match and F1 in percent, by a named scorer and each example's own language.

    Once the metric has seen both kinds of question, it also gives `answerable_exact_match`,
    `answerable_f1` and `answerable_questions`, and the same for `unanswerable`.
    """

    higher_is_better = True
    full_state_update = False
    totals: Tensor

    def __init__(self, scorer: ScorerName, **options: Any) -> None:
        super().__init__(**options)
        self.scorer = scorer
        zeros = torch.tensor(Totals().sums, dtype=torch.float64)
        self.add_state("totals", zeros, dist_reduce_fx="sum")

    def update(self, predictions: Sequence[str], examples: Sequence[Example]) -> None:
        added = Totals()
        for text, example in zip(predictions, examples, strict=True):
            added.add(example, *score_answer(text, example, self.scorer, example.lang))
        self.totals += self.totals.new_tensor(added.sums)

    def compute(self) -> dict[str, Tensor]:
        means = Totals(self.totals.tolist()).means()
        return {name: self.totals.new_tensor(value) for name, value in means.items()}
