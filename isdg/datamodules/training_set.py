"""The pooled windows that a fit trains on, and what must stay the same for it to resume."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from isdg.core.digests import digest
from isdg.core.errors import IsdgError
from isdg.datamodules.batching import TrainingBatches
from isdg.datamodules.loading import WeightedWindows, Windows
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.preparing import PreparedSet, content_digest
from isdg.datamodules.sets import QuestionSet
from isdg.features.windows import Featurizer
from isdg.models.settings import DataDefaults, without_path

_WAYS_ON = (
    "Resume with the same, or start a new run with its own --trainer.default_root_dir; "
    "--init_from starts that from these weights."
)


class Schedule(NamedTuple):
    """What decides which windows a step reads, besides the data."""

    seed: int
    batch_size: int
    processes: int = 1
    accumulation: int = 1


class TrainingSet(Windows):
    """The Dataset of a fit. It also tells the model what to record of it.

    defaults:     what it was made with
    unanswerable: whether some of its questions teach the model to abstain
    parsers:      those of its sets, which may each name their own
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
        shares = [
            WeightedWindows(
                part.store, part.trainable(unanswerable=abstains), part.questions.weight
            )
            for part in train
        ]
        if not any(len(share.rows) * share.weight for share in shares):
            if not any(part.examples for part in sets):
                raise IsdgError(
                    "no training answer is spelled in the selected paragraphs. Raise "
                    "data.train_paragraphs; `isdg rank` shows what each ranker finds."
                )
            raise IsdgError("no training answer fits a window. Raise model.inputs.window.")
        collator = model.architecture.collator(table for part in train for table in part.vectors)
        super().__init__(shares, collator, by_question=model.shares_softmax)
        self.defaults = defaults
        self.unanswerable = abstains and any(x.unanswerable for part in sets for x in part.examples)
        self._digests = _digests(sets, val, model.featurizer)
        self.parsers = sorted({_names(part).parser for part in sets})
        hidden = [part.annotators.hide_question for part in sets]
        self.questions_digest = digest([self._digests["training questions"], hidden])
        self._plan = plan = self.plan(sampled_paragraphs)
        self._epoch = [len(plan)]
        if plan.paragraphs is not None or plan.shares != list(plan.sizes):
            self._epoch += [len(self.lengths), sampled_paragraphs, *plan.shares]

    @property
    def digest(self) -> str:
        """The same for any seed, on any machine."""
        return digest([self._digests, self._epoch])

    def batches(self, schedule: Schedule, *, rank: int) -> TrainingBatches:
        seed, size, processes, _ = schedule
        return TrainingBatches(
            self.lengths, size, seed=seed, rank=rank, processes=processes, plan=self._plan
        )

    def state(self, schedule: Schedule) -> dict[str, Any]:
        seed, *sizes = schedule
        return {"seed": seed, "layout": [*self._epoch, *sizes], "digests": self._digests}


def check_resumable(stored: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    """Both as `TrainingSet.state` gives them. Before format 3 that held no digests."""
    if stored["seed"] != state["seed"]:
        raise IsdgError(
            f"this checkpoint's run has the seed {stored['seed']}, not {state['seed']}. {_WAYS_ON}"
        )
    for name, value in state["digests"].items():
        if stored.get("digests", {}).get(name, value) != value:
            raise IsdgError(f"this checkpoint's run had other {name}. {_WAYS_ON}")
    if stored["layout"] != state["layout"]:
        raise IsdgError(
            "this checkpoint's schedule was laid out for other training data, sampling, "
            f"batch size, gradient accumulation or number of processes. {_WAYS_ON}"
        )


def _digests(
    train: Sequence[QuestionSet], val: Sequence[QuestionSet], featurizer: Featurizer
) -> dict[str, str]:
    """By the words that a refusal has for each."""
    chosen_by = [part for part in val if part.weight]
    parts = {
        "training questions": [[content_digest(part.examples), part.weight] for part in train],
        "validation questions": [
            [content_digest(part.examples), part.weight, part.scorer] for part in chosen_by
        ],
        "settings of parser, tagger, vectors or hide_question": [
            _annotators(part, featurizer) for part in (*train, *chosen_by)
        ],
    }
    return {name: digest(value) for name, value in parts.items()}


def _annotators(part: QuestionSet, featurizer: Featurizer) -> list[object]:
    """Those that the model reads, by name."""
    given, names = part.annotators, _names(part)
    vectors = {lang: without_path(f"/{path}") for lang, path in given.vectors.items()}
    return [
        featurizer.needs_parses and names.parser,
        featurizer.needs_entities and names.tagger,
        featurizer.vector_width and [vectors, given.vocabulary],
        given.hide_question,
    ]


def _names(part: QuestionSet) -> DataDefaults:
    return DataDefaults.of(part.annotators.parser, part.annotators.tagger, 0).without_paths()
