"""The DataLoader, which reads and collates a whole batch of windows at a time."""

import signal
from collections.abc import Iterable
from typing import NamedTuple

from torch.utils.data import DataLoader, Dataset

from isdg.datamodules.feature_store import FeatureStore
from isdg.features.batching import Collate
from isdg.nn.batch import Batch, WordBatch

STOP_SIGNALS = {signal.SIGTERM, getattr(signal, "SIGUSR1", signal.SIGTERM)}
"""A scheduler sends these before a job's time is up, often to every process of the job."""


class Item(NamedTuple):
    """A batch, and the numbers of its windows."""

    windows: list[int]
    batch: Batch | WordBatch


class EvaluationSet(Dataset[Item]):
    def __init__(self, store: FeatureStore, collate: Collate) -> None:
        self.store, self.collate = store, collate

    def __getitem__(self, windows: list[int]) -> Item:
        return Item(windows, self.collate([self.store[index] for index in windows], None))


def make_loader(
    dataset: Dataset[Item], batches: Iterable[list[int]], *, workers: int, pin_memory: bool
) -> DataLoader[Item]:
    return DataLoader(
        dataset,
        batch_size=None,
        sampler=batches,
        collate_fn=Item._make,  # the dataset has collated the batch already
        num_workers=workers,
        worker_init_fn=_ignore_stop_signals,
        pin_memory=pin_memory,
    )


def _ignore_stop_signals(_worker: int) -> None:
    """The workers must keep running until the checkpoint is saved."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
