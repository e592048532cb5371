"""The pooled windows that a fit trains on, and what must stay the same for the fit to resume."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from isdg.core.digests import digest
from isdg.core.errors import IsdgError
from isdg.datamodules.batching import EpochPlan, Paragraphs, Step
from isdg.datamodules.loading import Item
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.preparing import PreparedSet, content_digest
from isdg.datamodules.sets import QuestionSet
from isdg.features.windows import Featurizer
from isdg.graph.nodes import Ints, Records
from isdg.models.settings import DataDefaults, without_path


class TrainingSet(Dataset[Item]):
    """The Dataset of a fit. It also holds the facts that the model records about its data.

    defaults:     the parser, tagger and paragraph length that the model will default to
    unanswerable: whether any question teaches the model to abstain
    parsers:      the names of the parsers of all training sets
    digests:      hashes that must match on resume, keyed by the label that errors show
    layout:       the sizes of an epoch, which must match on resume too
    """

    def __init__(
        self,
        train: Sequence[PreparedSet],
        val: Sequence[QuestionSet],
        model: ModelInputs,
        defaults: DataDefaults,
        sampled_paragraphs: int,
    ) -> None:
        abstains, sets = not model.shares_softmax, [part.questions for part in train]
        chosen = [part.trainable(unanswerable=abstains) for part in train]
        sizes, weights = list(map(len, chosen)), [part.weight for part in sets]
        if not any(part.examples for part in sets):
            raise IsdgError(
                "no training answer occurs in the selected paragraphs. Raise "
                "data.train_paragraphs; `isdg rank` shows what each ranker finds."
            )
        if not np.dot(sizes, weights):
            raise IsdgError("no training answer fits in a window. Raise model.inputs.window.")
        self._stores = [part.store for part in train]
        self._owners, self._rows = np.repeat(np.arange(len(sets)), sizes), np.concatenate(chosen)
        self._collate = model.architecture.collator(x for part in train for x in part.vectors)
        rows = np.concatenate([x.rows[own] for x, own in zip(self._stores, chosen, strict=True)])
        self.lengths = rows["tokens"].copy()
        paragraphs = None
        if model.shares_softmax:
            paragraphs = _paragraphs(rows, self._owners)
            sizes = [len(set(rows["example"][self._owners == i])) for i in range(len(sets))]
        self.plan = EpochPlan(sizes, weights, paragraphs, sampled_paragraphs)
        self.layout = [len(self.plan)]
        if model.shares_softmax or self.plan.shares != sizes:
            self.layout += [len(rows), sampled_paragraphs, *self.plan.shares]

        self.defaults = defaults
        self.unanswerable = abstains and any(x.unanswerable for part in sets for x in part.examples)
        self.parsers = sorted({_annotator_names(part).parser for part in sets})
        self.digests = _digests(sets, [part for part in val if part.weight], model.featurizer)
        hidden = [part.annotators.hide_question for part in sets]
        self.questions_digest = digest([self.digests["training questions"], hidden])

    def __getitem__(self, step: Step) -> Item:
        windows = [self._stores[self._owners[index]][self._rows[index]] for index in step]
        questions = None if self.plan.paragraphs is None else step.units
        return Item(list(step), self._collate(windows, questions))


def check_resumable(stored: Mapping[str, Any], current: Mapping[str, Any]) -> None:
    """Compare a checkpoint's DataModule state with this fit's. Formats 1 and 2 have no digests."""
    remedy = (
        "Resume with the same data and settings, or start a new run with its own "
        "--trainer.default_root_dir. With --init_from, that run starts from these weights."
    )
    if (seed := stored["seed"]) != current["seed"]:
        raise IsdgError(
            f"this checkpoint's run has the seed {seed}, not {current['seed']}. {remedy}"
        )
    for name, value in current["digests"].items():
        if stored.get("digests", {}).get(name, value) != value:
            raise IsdgError(f"this checkpoint's run had other {name}. {remedy}")
    if stored["layout"] != current["layout"]:
        raise IsdgError(
            "this checkpoint's run had other training data or sampling, or another batch size, "
            f"gradient accumulation or number of processes. {remedy}"
        )


def _paragraphs(rows: Records, owners: Ints) -> Paragraphs:
    """rows: (windows,) from the feature stores; owners: (windows,) the set of each window"""
    begins = (np.diff(owners, prepend=-1) != 0) | (np.diff(rows["example"], prepend=-1) != 0)
    return Paragraphs(begins.cumsum() - 1, rows["context"].copy(), rows["first"] != rows["null"])


def _digests(
    train: Sequence[QuestionSet], val: Sequence[QuestionSet], featurizer: Featurizer
) -> dict[str, str]:
    parts = {
        "training questions": [[content_digest(part.examples), part.weight] for part in train],
        "validation questions": [
            [content_digest(part.examples), part.weight, part.scorer] for part in val
        ],
        "settings of parser, tagger, vectors or hide_question": [
            _annotators_used(part, featurizer) for part in (*train, *val)
        ],
    }
    return {name: digest(value) for name, value in parts.items()}


def _annotators_used(part: QuestionSet, featurizer: Featurizer) -> list[object]:
    """Name a set's parser, tagger and vectors, leaving out any that the model does not read."""
    given, names = part.annotators, _annotator_names(part)
    vectors = {lang: without_path(f"/{path}") for lang, path in given.vectors.items()}
    return [
        featurizer.needs_parses and names.parser,
        featurizer.needs_entities and names.tagger,
        featurizer.vector_width and [vectors, given.vocabulary],
        given.hide_question,
    ]


def _annotator_names(part: QuestionSet) -> DataDefaults:
    return DataDefaults.of(part.annotators.parser, part.annotators.tagger, 0).without_paths()
