"""A moving average of the weights, which is what gets validated and stored."""

import warnings
from functools import partial

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import WeightAveraging
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor

from isdg.config import OptimizerConfig
from isdg.core.errors import IsdgError


class MovingAverage(WeightAveraging):
    """Averages the weights. A checkpoint keeps the training weights too, so that it can resume."""

    def __init__(self, config: OptimizerConfig, device: torch.device) -> None:
        super().__init__(device, use_buffers=False, multi_avg_fn=partial(_update, config))

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        if isinstance(trainer.strategy, FSDPStrategy):
            raise IsdgError("sharded weights cannot be averaged. Set model.optimizer.average to 0.")
        if str(trainer.precision).endswith("16-true"):
            raise IsdgError("16-bit weights are too coarse to average. Use a `-mixed` precision.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* overrides the configure_model")  # about sharding
            super().setup(trainer, module, stage)

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Leave the Trainer, or a later test would load a checkpoint's training weights."""
        trainer.callbacks = [one for one in trainer.callbacks if one is not self]  # type: ignore[attr-defined]

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        self.on_fit_end(trainer, module)


@torch.no_grad()
def _update(
    config: OptimizerConfig, means: list[Tensor], weights: list[Tensor], steps: Tensor
) -> None:
    """means, weights: a tensor for each parameter; steps: () the steps averaged so far"""
    decay = config.average
    if config.average_warmup:
        decay = min(decay, (1 + int(steps)) / (10 + int(steps)))
    torch._foreach_lerp_(means, weights, 1 - decay)
