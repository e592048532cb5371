"""What tells one fit from another. Checkpoints and results keep it, and `compare` reads it."""

from collections.abc import Mapping
from typing import Any

from pytorch_lightning import Trainer

from isdg.core.digests import digest
from isdg.datamodules.batching import TrainingBatches
from isdg.datamodules.training_set import TrainingSet
from isdg.lightning_modules.optimization import clip_limit
from isdg.models.settings import without_path

_DIGITS = 16


def training_record(
    trainer: Trainer, data: TrainingSet, batches: TrainingBatches, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Fits that differ only in their seed agree in all else, whatever their paths and devices."""
    return {
        "seed": batches.seed,
        "data": data.digest[:_DIGITS],
        "model": digest({**settings, "backbone": without_path(settings["backbone"])})[:_DIGITS],
        "parser": data.defaults.without_paths().parser,
        "batch_size": batches.step_size * trainer.accumulate_grad_batches,
        "steps": int(trainer.estimated_stepping_batches),
        "gradient_clip_val": clip_limit(trainer),
    }


def origin_digest(record: Mapping[str, Any]) -> str:
    """How a fit's record names the fit whose weights it started from."""
    return digest({**record, "seed": None})[:_DIGITS]
