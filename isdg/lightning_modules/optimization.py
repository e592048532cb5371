"""The optimiser, with separate rates for old and new layers; its schedules; and clipping."""

import math
from collections.abc import Iterable
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.strategies import FSDPStrategy
from torch import nn
from torch.optim import Adadelta, AdamW
from torch.optim.lr_scheduler import LambdaLR

from isdg.config import OptimizerConfig
from isdg.core.errors import IsdgError

EPOCHS, GRADIENT_NORM = 2, 1.0
"""These defaults apply if the Trainer is given no length, or no `gradient_clip_val`."""


def optimizer_with_schedule(
    network: nn.Module, config: OptimizerConfig, trainer: Trainer
) -> dict[str, Any]:
    groups, steps = parameter_groups(network, config), trainer.estimated_stepping_batches
    if not 0 <= steps < math.inf:
        raise IsdgError("the schedule needs a length. Set trainer.max_epochs or max_steps.")
    # The fused kernel unscales float16 gradients itself, too late for them to be clipped.
    fused = getattr(trainer.precision_plugin, "scaler", None) is None
    optimizer = (
        Adadelta(groups, rho=0.95)
        if config.algorithm == "adadelta"
        else AdamW(groups, eps=1e-8, fused=fused or None)
    )
    # A lambda stays out of the scheduler's state, so a checkpoint holds plain values only.
    scheduler = LambdaLR(optimizer, lambda step: rate_factor(config, int(steps), step))
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def parameter_groups(network: nn.Module, config: OptimizerConfig) -> list[dict[str, Any]]:
    rates = {"backbone": config.lr, "new": config.lr if config.new_lr is None else config.new_lr}
    groups: dict[str, dict[str, Any]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            part = "backbone" if name.startswith("backbone.") else "new"
            # By name, since FSDP flattens every parameter.
            decays = not (name.endswith(("bias", "gate.scale")) or "norm" in name.lower())
            label = part if decays else f"{part}_undecayed"
            settings = {"lr": rates[part], "weight_decay": config.weight_decay * decays}
            groups.setdefault(label, {"name": label, "params": [], **settings})
            groups[label]["params"].append(parameter)
    return list(groups.values())


def rate_factor(config: OptimizerConfig, steps: int, step: int) -> float:
    if config.schedule == "constant":
        return 1.0
    if config.schedule == "drop":
        return 1.0 if step < 0.7 * steps else 0.3
    warmup = int(config.warmup * steps)
    if step < warmup:
        return (step + 1) / warmup
    return max(steps - step, 0) / max(steps - warmup, 1)


def clip_limit(trainer: Trainer) -> float:
    return GRADIENT_NORM if trainer.gradient_clip_val is None else float(trainer.gradient_clip_val)


def clip_gradients(trainer: Trainer, parameters: Iterable[nn.Parameter]) -> None:
    """Lightning would refuse the fused optimiser under bf16, where nothing is scaled."""
    if not (limit := clip_limit(trainer)):
        return
    if trainer.gradient_clip_algorithm == "value":
        nn.utils.clip_grad_value_(parameters, limit)
    elif isinstance(trainer.strategy, FSDPStrategy):
        root: Any = trainer.strategy.model  # only it knows the norm over all shards
        root.clip_grad_norm_(limit)
    else:
        nn.utils.clip_grad_norm_(parameters, limit)
