"""The one DataModule."""

import gc
import logging
import os
import signal
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader, Dataset

from isdg.datamodules.batching import Collator, TrainingBatches, evaluation_batches
from isdg.datamodules.features import PreparedSet, Preparer
from isdg.datamodules.sets import DataFile, QuestionSet, check_names
from isdg.datamodules.store import FeatureStore
from isdg.errors import IsdgError
from isdg.graph.nodes import Ints
from isdg.nn.batch import Batch
from isdg.scoring import check_scorer

log = logging.getLogger(__name__)

SPLITS = {"fit": ("train", "val"), "validate": ("val",), "test": ("test",), "predict": ("predict",)}


class Item(NamedTuple):
    """A batch, and the numbers of its windows."""

    windows: list[int]
    batch: Batch


class QADataModule(LightningDataModule):
    """Reads, parses and featurises named sets of questions for the model that it is run with.

    Args:
        train: Files to train on, by name. Their questions are pooled.
        val: Files to choose the best checkpoint on.
        test: Files to score.
        predict: Files to answer. They need no labels.
        holdout: The share of each training file's passages to validate on instead.
        parser: `stanza`, `stanza:PACKAGE`, `spacy`, `spacy:PIPELINE`, `conllu:PATH` or `flat`.
        batch_size: Windows per process in a training step.
        eval_batch_size: The same in evaluation.
        num_workers: Processes that build batches.
        parse_workers: Processes that parse.
    """

    def __init__(
        self,
        train: dict[str, DataFile] | None = None,
        val: dict[str, DataFile] | None = None,
        test: dict[str, DataFile] | None = None,
        predict: dict[str, DataFile] | None = None,
        holdout: float = 0.0,
        parser: str = "stanza",
        batch_size: int = 16,
        eval_batch_size: int = 16,
        num_workers: int = 0,
        parse_workers: int = 1,
    ) -> None:
        super().__init__()
        if min(batch_size, eval_batch_size, parse_workers) < 1 or num_workers < 0:
            raise IsdgError(
                "data.batch_size, eval_batch_size and parse_workers must be at least 1, "
                "and data.num_workers at least 0."
            )
        if not 0 <= holdout < 1:
            raise IsdgError("data.holdout is a share: at least 0 and below 1, such as 0.05.")
        self.files = {"train": train, "val": val, "test": test, "predict": predict}
        self.holdout, self.parser = holdout, parser
        self.batch_size, self.eval_batch_size = batch_size, eval_batch_size
        self.num_workers, self.parse_workers = num_workers, parse_workers
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0))
        self.sets: dict[str, list[PreparedSet]] = {}
        self.trains_on_unanswerable = False
        self._training: list[tuple[FeatureStore, Ints]] = []
        self._position: dict[str, int] | None = None

    def read(self, split: str) -> list[QuestionSet]:
        """The sets of `train`, `val`, `test` or `predict`."""
        sets = self._read_files(split)
        if split == "train" and self.holdout:
            sets = [part.split(self.holdout)[0] for part in sets]
        if split == "val" and self.holdout:
            sets += [part.split(self.holdout)[1] for part in self._read_files("train")]
        if split in ("val", "test"):
            sets = [one for part in sets for one in part.by_language()]
            for part in sets:
                check_scorer(part.scorer, part.lang)
        check_names(sets)
        return sets

    def prepare_data(self) -> None:
        """Parse here, where the other processes wait without a time-out."""
        self._load(self._trainer.state.fn or "fit", report=self._trainer.is_global_zero)
        if torch.cuda.is_initialized():
            gc.collect()  # the parsers' models may be on a GPU, and training needs the room
            torch.cuda.empty_cache()

    def setup(self, stage: str) -> None:
        self._load(stage, report=False)

    def train_dataloader(self) -> DataLoader[Item]:
        windows = _Windows(self._training, self._model.collator)
        batches = TrainingBatches(windows.lengths, self.batch_size, seed=self.seed, **self._shard)
        if position := self._position:
            if position["layout"] != self._layout:
                raise IsdgError(
                    "this checkpoint's schedule was laid out for other training data, batch size, "
                    "gradient accumulation or number of processes. Resume with the same ones."
                )
            batches.resume(position["epoch"], position["batch"])
        return self._loader(windows, batches)

    def val_dataloader(self) -> list[DataLoader[Item]]:
        return self._evaluation_loaders("val")

    def test_dataloader(self) -> list[DataLoader[Item]]:
        return self._evaluation_loaders("test")

    def predict_dataloader(self) -> list[DataLoader[Item]]:
        return self._evaluation_loaders("predict")

    def state_dict(self) -> dict[str, Any]:
        """Where training goes on from."""
        trainer = self._trainer
        epochs: Any = trainer.fit_loop.epoch_progress.current
        epoch, done = epochs.started - 1, batches_done(trainer)
        if done >= trainer.num_training_batches:
            epoch, done = epoch + 1, 0
        return {"seed": self.seed, "epoch": max(epoch, 0), "batch": done, "layout": self._layout}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.seed, self._position = state_dict["seed"], state_dict

    def _read_files(self, split: str) -> list[QuestionSet]:
        return [
            QuestionSet.read(name, file, parser=self.parser, labelled=split != "predict")
            for name, file in (self.files[split] or {}).items()
        ]

    def _load(self, stage: str, *, report: bool) -> None:
        # Read every file before parsing any, so that a fault in the last is not hours away.
        wanted = {split: self.read(split) for split in SPLITS[stage] if split not in self.sets}
        if wanted.get(needed := SPLITS[stage][0]) == []:
            raise IsdgError(
                f"no {needed} data. Name a file in the config, or on the command line as "
                f"--data.{needed} '{{mine: {{path: FILE, lang: en}}}}'."
            )
        preparer = Preparer(self._model.featurizer, workers=self.parse_workers)
        for split, sets in wanted.items():
            prepared = [preparer.prepare(questions) for questions in sets]
            if report:
                for part in prepared:
                    log.info(describe(part, split))
            if split == "train":  # training needs the windows alone, so the text is let go
                self._training = [(part.store, part.trainable()) for part in prepared]
                if not any(len(windows) for _, windows in self._training):
                    raise IsdgError("no training answer fits a window. Raise model.inputs.window.")
                examples = (one for part in prepared for one in part.questions.examples)
                self.trains_on_unanswerable = any(one.unanswerable for one in examples)
                prepared = []
            self.sets[split] = prepared

    def _evaluation_loaders(self, split: str) -> list[DataLoader[Item]]:
        loaders = []
        for part in self.sets[split]:
            windows = _Windows([(part.store, np.arange(len(part.store)))], self._model.collator)
            batches = evaluation_batches(windows.lengths, self.eval_batch_size, **self._shard)
            loaders.append(self._loader(windows, batches))
        return loaders

    def _loader(self, windows: "_Windows", batches: Iterable[list[int]]) -> DataLoader[Item]:
        return DataLoader(
            windows,
            batch_size=None,
            sampler=batches,
            collate_fn=_unchanged,
            num_workers=self.num_workers,
            worker_init_fn=_outlive_sigterm,
            pin_memory=self._trainer.strategy.root_device.type == "cuda",
        )

    @property
    def _trainer(self) -> Trainer:
        if self.trainer is None:
            raise IsdgError("this DataModule has no model yet. Pass both to a Trainer's method.")
        return self.trainer

    @property
    def _model(self) -> Any:
        return self._trainer.lightning_module

    @property
    def _shard(self) -> dict[str, int]:
        return {"rank": self._trainer.global_rank, "processes": self._trainer.world_size}

    @property
    def _layout(self) -> list[int]:
        """What decides which windows a step reads, besides the seed."""
        windows = sum(len(windows) for _, windows in self._training)
        trainer = self._trainer
        return [windows, self.batch_size, trainer.world_size, trainer.accumulate_grad_batches]


def batches_done(trainer: Trainer) -> int:
    """In the current epoch."""
    batches: Any = trainer.fit_loop.epoch_loop.batch_progress.current
    return batches.processed


def describe(part: PreparedSet, split: str) -> str:
    """One line on what was cut, repaired or dropped."""
    counts = part.counts()
    facts = [f"{len(part.questions.examples)} questions", f"{counts.pop('windows')} windows"]
    facts += [f"{name.replace('_', ' ')}: {count}" for name, count in counts.items() if count]
    if split == "train" and counts["answers_in_no_window"]:
        facts[-1] += " (dropped)"
    if split in ("val", "test"):
        facts.append(f"oracle EM {part.oracle()['exact_match']:.1f}")
    return f"{split} {part.questions.name}: {', '.join(facts)}"


class _Windows(Dataset[Item]):
    """The chosen windows of some stores, read a batch at a time."""

    def __init__(self, parts: Sequence[tuple[FeatureStore, Ints]], collate: Collator) -> None:
        self.stores, self.collate = [store for store, _ in parts], collate
        self.owners = np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts])
        self.rows = np.concatenate([rows for _, rows in parts])
        self.lengths = np.concatenate([store.rows["tokens"][rows] for store, rows in parts])

    def __getitem__(self, indices: list[int]) -> Item:
        return Item(
            indices, self.collate([self.stores[self.owners[i]][self.rows[i]] for i in indices])
        )


def _unchanged(item: Any) -> Any:
    return item


def _outlive_sigterm(_worker: int) -> None:
    """A scheduler signals every process of a job; the workers must last until the checkpoint."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
