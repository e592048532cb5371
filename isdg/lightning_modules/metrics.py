"""Exact match and F1 as the official scripts count them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from isdg.core.schema import Example, ScorerName
from isdg.evaluation.scoring import KINDS, mean_scores, score_answer, totals


class AnswerScores(Metric):
    """Exact match and F1 in percent, by a named scorer and each example's own language.

    Once it has seen both kinds of question, it also gives `answerable_exact_match`,
    `answerable_f1` and `answerable_questions`, and the same for `unanswerable`.
    """

    higher_is_better = True
    full_state_update = False
    totals: Tensor

    def __init__(self, scorer: ScorerName, **options: Any) -> None:
        super().__init__(**options)
        self.scorer = scorer
        zeros = torch.zeros(len(KINDS), 3, dtype=torch.float64)
        self.add_state("totals", zeros, dist_reduce_fx="sum")

    def update(self, predictions: Sequence[str], examples: Sequence[Example]) -> None:
        pairs = zip(predictions, examples, strict=True)
        added = (
            totals(one, *score_answer(text, one, self.scorer, one.lang)) for text, one in pairs
        )
        self.totals += self.totals.new_tensor(sum(added))

    def compute(self) -> dict[str, Tensor]:
        scores = mean_scores(self.totals.cpu().numpy())
        return {name: self.totals.new_tensor(value) for name, value in scores.items()}
