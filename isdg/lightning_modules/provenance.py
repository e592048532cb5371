"""The `training` record that identifies a fit. Checkpoints and results keep it for `compare`."""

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
    """Describe a fit. The record depends on neither paths nor devices."""
    limit = trainer.limit_train_batches  # a count, or a share
    whole_epochs = trainer.max_steps < 0 and isinstance(limit, float) and limit == 1
    return {
        "seed": batches.seed,
        "data": digest([data.digests, data.layout])[:_DIGITS],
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
    """Hash the settings but for options left off, so that a new option changes no old hash."""
    kept = {**settings, "backbone": without_path(settings["backbone"])}
    for name, kind in STORED_GROUPS.items():
        off = [(key, value) for key, value in vars(kind()).items() if not value]
        kept[name] = dict(pair for pair in settings[name].items() if pair not in off)
    return digest(kept)[:_DIGITS]


def origin_digest(record: Mapping[str, Any]) -> str:
    """Hash a fit's record, as the `started_from` of later fits that begin with its weights."""
    return digest({**record, "seed": None})[:_DIGITS]
