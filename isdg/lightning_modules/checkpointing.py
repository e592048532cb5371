"""Keeping the best and the last checkpoint, and stopping cleanly on a signal."""

import logging
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from isdg.core.errors import IsdgError
from isdg.core.files import atomic
from isdg.datamodules import trainer_internals
from isdg.datamodules.loading import STOP_SIGNALS
from isdg.lightning_modules.recording import Recorder

log = logging.getLogger(__name__)

_STOPPED = 128 + signal.SIGTERM
"""This exit status tells a job's script to run the command again."""


class AtomicCheckpointIO(TorchCheckpointIO):
    """Replaces a checkpoint only once the new one is complete, and only with finite weights."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if not all(weights.isfinite().all() for weights in checkpoint["state_dict"].values()):
            raise IsdgError(
                "the weights are no longer finite, so they were not saved. Lower "
                "model.optimizer.lr, or use --trainer.precision bf16-mixed or 32."
            )
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # torch buries the OSError of a full disk
                raise (error.__context__ or error) from None
            file.flush()
            os.fsync(file.fileno())


class Checkpoints(Checkpoint):
    """Writes `best.ckpt` by validation F1, and `last.ckpt` at points where a fit resumes exactly.

    Those points come after an optimiser step and any validation that follows it. A signal, or the
    end of `max_time`, stops the fit at the next such point.
    """

    def __init__(self, recorder: Recorder, every_n_steps: int, max_time: timedelta | None) -> None:
        seconds = math.inf if max_time is None else max_time.total_seconds()
        self._deadline = time.monotonic() + seconds
        self.recorder, self.run, self.every_n_steps = recorder, recorder.run, every_n_steps
        self._saved_step = 0
        self._signalled = False
        self._hosts: Any = None

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._saved_step = trainer.global_step
        if trainer.world_size > 1:
            self._hosts = dist.new_group(backend="gloo")  # so that `_must_stop` waits for no GPU
        trainer_internals.stop_polling_for_sigterm(trainer)
        for number in STOP_SIGNALS:  # Lightning's handlers stop or save in the middle of a step
            signal.signal(number, self._note_signal)

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        trainer_internals.stop_training_workers(trainer)  # they ignore SIGTERM

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, item: Any, batch_idx: int
    ) -> None:
        if not trainer_internals.validation_is_due(trainer):
            self._between_steps(trainer)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        if self.recorder.improved:
            trainer.save_checkpoint(self.run.checkpoint("best"), weights_only=False)
        self._between_steps(trainer)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.global_step > self._saved_step:
            self._save_last(trainer, stop=False)

    def _between_steps(self, trainer: Trainer) -> None:
        done = trainer_internals.batches_done(trainer)
        epoch_ends = done >= trainer.num_training_batches
        if done % trainer.accumulate_grad_batches and not epoch_ends:
            return
        stop, step = self._must_stop(), trainer.global_step
        periodic = 0 < self.every_n_steps <= step - self._saved_step
        if stop or periodic or epoch_ends or step == trainer.max_steps or trainer.should_stop:
            self._save_last(trainer, stop=stop)

    def _save_last(self, trainer: Trainer, *, stop: bool) -> None:
        trainer.save_checkpoint(path := self.run.checkpoint("last"), weights_only=False)
        self._saved_step = trainer.global_step
        if stop:
            if trainer.is_global_zero:
                log.warning("Stopped early. To resume, add --ckpt_path %s", path)
            raise SystemExit(_STOPPED)

    def _note_signal(self, *_: object) -> None:
        self._signalled = True

    def _must_stop(self) -> bool:
        """Whether any process has been signalled, or is out of time."""
        signalled = torch.tensor(int(self._signalled or time.monotonic() >= self._deadline))
        if self._hosts is not None:
            dist.all_reduce(signalled, group=self._hosts)
        return bool(signalled)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Exit at once on a signal. Outside training, all finished work is already in the cache."""
    before = {one: signal.signal(one, lambda *_: sys.exit(_STOPPED)) for one in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
