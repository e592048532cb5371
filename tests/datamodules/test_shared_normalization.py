"""The loss, and which paragraphs and questions an epoch gives it."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from isdg.config import EncoderConfig, InputConfig
from isdg.core.schema import Example, Gold
from isdg.datamodules.batching import EpochPlan, Paragraphs, TrainingBatches
from isdg.datamodules.selection import Selection
from isdg.features.batching import Collator
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations
from isdg.nn.loss import span_loss
from tests.support.builders import letter_tokenizer

FEATURIZER = SubwordFeaturizer(
    letter_tokenizer(), InputConfig(window=14, step=4, question_length=2), edges=None
)
COLLATE = Collator(EncoderConfig(local_layers=0, global_paths=False), 0)
TEXTS = st.lists(st.sampled_from(["x", "y", "X y", "zz", "xy", "."]), min_size=1, max_size=9)


def windows_of(*questions):
    """questions: the paragraphs of each; the aliases are `x` and `x y`"""
    examples = [
        Selection(distant=True)(Example("q", "Q", texts, (Gold("x"), Gold("x y")), lang="en"))
        for texts in questions
    ]
    return examples, list(FEATURIZER.windows(examples, Annotations(), Counter()))


def brute_force(examples, windows, logits):
    """Finds the gold tokens anew, by their characters, and sums in plain Python."""
    losses = []
    for number, example in enumerate(examples):
        for side, column in enumerate(("start", "end")):
            total = gold = 0.0
            for window, rows in zip(windows, logits.tolist(), strict=True):
                if window.example != number:
                    continue
                owning = window.tokens[window.tokens["start"] < window.tokens["end"]]
                spans = [
                    (one.start, one.start + len(one.text))
                    for one in example.occurrences
                    if one.context == window.context
                ]
                whole = {
                    span[side]
                    for span in spans
                    if span[0] in owning["start"] and span[1] in owning["end"]
                }
                for token, row in zip(window.tokens, rows, strict=False):
                    total += math.exp(row[side])
                    gold += math.exp(row[side]) * (
                        token["start"] < token["end"] and token[column] in whole
                    )
            losses.append(-math.log(gold / total))
    return sum(losses) / len(losses)


@given(
    st.lists(st.lists(TEXTS, min_size=1, max_size=3), min_size=1, max_size=3), st.integers(0, 99)
)
def test_the_shared_loss_equals_brute_force(questions, seed):
    examples, windows = windows_of(*((*map(" ".join, texts), "zz x") for texts in questions))
    batch = COLLATE(windows, np.array([window.example for window in windows]))
    free = torch.randn(*batch.mask.shape, 2, generator=torch.manual_seed(seed), requires_grad=True)
    logits = (3 * free).masked_fill(~batch.mask[..., None], -torch.inf)
    loss = span_loss(logits, batch.answers, batch.groups)
    assert loss.item() == pytest.approx(brute_force(examples, windows, logits), rel=1e-4, abs=1e-5)
    loss.backward()
    assert free.grad.isfinite().all()
    assert not (batch.answers == 0).any()  # no window points at [CLS]


def test_one_window_with_one_span_is_cross_entropy():
    _, windows = windows_of(("zz x",))
    alone, shared = COLLATE(windows), COLLATE(windows, np.array([0]))
    logits = torch.randn(1, 7, 2)
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor([[5, 5]]))
    for batch in (alone, shared):
        torch.testing.assert_close(span_loss(logits, batch.answers, batch.groups), expected)


def test_alone_a_window_without_an_answer_points_at_null():
    _, windows = windows_of(("zz", "x zz X y"))
    assert COLLATE(windows).answers.mT.tolist() == [
        [[0, -1, -1], [0, -1, -1]],
        [[3, 6, -1], [3, 6, 7]],
    ]


def test_a_question_gets_two_whole_paragraphs_one_with_an_answer_the_best_most_often():
    # Question 0 has answers in paragraphs 1 (two windows) and 3; question 1 has one paragraph.
    paragraphs = Paragraphs(
        np.array([0, 0, 0, 0, 0, 1]),
        np.array([0, 1, 1, 2, 3, 0]),
        np.array([0, 0, 1, 0, 1, 1], bool),
    )
    random = np.random.default_rng(0)
    draws = Counter(tuple(np.concatenate(paragraphs.draw(2, random)).tolist()) for _ in range(3000))
    # By the weights 1, 1/2, 1/3 and 1/4, paragraph 1 is the one with the answer 2/3 of the time.
    expected = {
        (0, 1, 2, 5): 2 / 3 * 12 / 19,
        (1, 2, 3, 5): 2 / 3 * 4 / 19,
        (1, 2, 4, 5): 2 / 3 * 3 / 19 + 1 / 3 * 3 / 11,
        (0, 4, 5): 1 / 3 * 6 / 11,
        (3, 4, 5): 1 / 3 * 2 / 11,
    }
    assert {key: count / 3000 for key, count in draws.items()} == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("processes", [1, 2, 3])
def test_a_question_stays_in_one_batch_of_one_process(processes):
    questions, ranks = np.repeat(np.arange(7), 4), np.tile([0, 0, 1, 2], 7)
    plan = EpochPlan([7], [1], Paragraphs(questions, ranks, ranks == 0))
    epochs = []
    for epoch in (0, 1):
        batches = []
        for rank in range(processes):
            own = TrainingBatches(
                np.arange(28), 2, seed=0, rank=rank, processes=processes, plan=plan
            )
            own.set_epoch(epoch)
            assert len(list(own)) == len(own) == math.ceil(7 / (2 * processes))
            batches += own
        assert set(questions[np.concatenate(batches)]) == set(range(7))
        assert all(set(Counter(questions[batch]).values()) == {3} for batch in batches)
        epochs.append(set(np.concatenate(batches)))
    assert epochs[0] != epochs[1]


def test_a_repeated_question_has_a_softmax_and_a_draw_of_its_own_each_time():
    paragraphs = Paragraphs(np.zeros(9, int), np.arange(9), np.ones(9, bool))
    [step] = TrainingBatches(np.ones(9), 5, seed=0, plan=EpochPlan([1], [5], paragraphs))
    assert pickle.loads(pickle.dumps(step)).units.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert len(set(step)) > 2


def test_weights_repeat_or_thin_out_a_set():
    plan, random = EpochPlan([4, 10, 3], [2.5, 0.3, 0]), np.random.default_rng(0)
    first, second = (Counter(unit for [unit] in plan.draw(random)) for _ in range(2))
    assert sorted(first[unit] for unit in range(4)) == [2, 2, 3, 3]
    assert sorted(first[unit] for unit in range(4, 17)) == [0] * 10 + [1] * 3
    assert (len(plan), max(first) < 14, first != second) == (13, True, True)
