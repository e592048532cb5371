"""Loss, learning rate and throughput while training."""

import math
import time
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from isdg.core.errors import IsdgError
from isdg.datamodules.loading import Item
from isdg.lightning_modules.progress import Progress


class TrainingMonitor(Callback):
    """Logs means over `log_every_n_steps` steps, and stops a run whose loss is not finite.

    The loss is summed on its device and read only then, so that no other step waits for it.
    """

    _loss: torch.Tensor
    _batches: int
    _windows: int

    def __init__(self) -> None:
        self._logged_step = 0
        self._restart()

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._logged_step = trainer.global_step
        self._restart()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, item: Item, batch_idx: int
    ) -> None:
        self._loss = self._loss + outputs["loss"].detach() * trainer.accumulate_grad_batches
        self._batches += 1
        self._windows += len(item.windows)
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True  # so that the last weights are validated, mid-epoch too
        if trainer.global_step - self._logged_step >= trainer.log_every_n_steps:  # type: ignore[attr-defined]
            self._log(trainer)

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._log(trainer)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._restart()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._log(trainer)

    def _log(self, trainer: Trainer) -> None:
        if not self._batches:
            return
        loss = float(trainer.strategy.reduce(self._loss)) / self._batches
        if not math.isfinite(loss):
            raise IsdgError(
                f"the loss became {loss} by step {trainer.global_step}. Lower "
                "model.optimizer.lr, or use --trainer.precision bf16-mixed or 32."
            )
        rates = {
            group["name"].split("_")[0]: group["lr"] for group in trainer.optimizers[0].param_groups
        }
        speed = self._windows * trainer.world_size / (time.perf_counter() - self._since)
        metrics = {
            "epoch": trainer.current_epoch,
            "train/loss": loss,
            "train/windows_per_second": speed,
            **{f"train/lr_{part}": rate for part, rate in rates.items()},
        }
        trainer.progress_bar_metrics["loss"] = loss
        if isinstance(bar := trainer.progress_bar_callback, Progress):
            bar.show_step(loss, next(iter(rates.values())), speed)
        for logger in trainer.loggers:
            logger.log_metrics(metrics, step=trainer.global_step - 1)  # Lightning counts from 0
            logger.save()
        self._logged_step = trainer.global_step
        self._restart()

    def _restart(self) -> None:
        self._loss, self._batches, self._windows = torch.zeros(()), 0, 0
        self._since = time.perf_counter()
