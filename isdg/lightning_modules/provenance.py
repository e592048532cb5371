"""What tells one fit from another. Checkpoints and results keep it, and `compare` reads it."""

from collections.abc import Mapping
from typing import Any

from pytorch_lightning import Trainer

from isdg.config import STORED_GROUPS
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
    limit = trainer.limit_train_batches  # a count, or a share
    whole_epochs = trainer.max_steps < 0 and isinstance(limit, float) and limit == 1
    return {
        "seed": batches.seed,
        "data": data.digest[:_DIGITS],
        "questions": data.questions_digest[:_DIGITS],
        "model": model_digest(settings),
        "parser": " and ".join(data.parsers),
        "batch_size": batches.step_size * trainer.accumulate_grad_batches,
        "steps": int(trainer.estimated_stepping_batches),
        "epochs": trainer.max_epochs if whole_epochs else None,
        "gradient_clip_val": clip_limit(trainer),
        "precision": str(trainer.precision),
    }


def model_digest(settings: Mapping[str, Any]) -> str:
    """Without what is off by default, so that a later release's new settings leave it alone."""
    kept = {**settings, "backbone": without_path(settings["backbone"])}
    for name, kind in STORED_GROUPS.items():
        off = [(key, value) for key, value in vars(kind()).items() if not value]
        kept[name] = dict(pair for pair in settings[name].items() if pair not in off)
    return digest(kept)[:_DIGITS]


def origin_digest(record: Mapping[str, Any]) -> str:
    """How a fit's record names the fit whose weights it started from."""
    return digest({**record, "seed": None})[:_DIGITS]
