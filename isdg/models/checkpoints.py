"""What a checkpoint holds besides Lightning's own entries, and how it is read."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from isdg.core.errors import IsdgError
from isdg.core.files import check_format
from isdg.models.bases import Base
from isdg.models.settings import DataDefaults, model_settings, no_answer_threshold
from isdg.models.stored import StoredModel
from isdg.nn.lora import plain_name

FORMAT = 4


def checkpoint_entry(model: StoredModel) -> dict[str, Any]:
    """The entry `isdg` of a checkpoint: all but the settings and weights, which Lightning keeps."""
    return {
        "format": FORMAT,
        "backbone": dict(model.files),
        "bases": [base.record for base in model.bases],
        "no_answer_threshold": model.no_answer_threshold,
        "scores": model.scores,
        "data": asdict(model.data),
        "training": model.training,
    }


def read_checkpoint(path: Path, base: str | Path | None = None) -> StoredModel:
    """The model in a file, with its tensors mapped rather than read. base: see `Base.find`"""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        check_format(path, stored["isdg"]["format"], FORMAT)
        return model_in(stored, stored["state_dict"], str(path), base)
    except IsdgError:
        raise
    except Exception as error:  # a damaged archive or pickle can raise anything
        raise IsdgError(
            f"{path} is not an isdg checkpoint, or is damaged. Give a .ckpt file that "
            "`isdg fit` wrote, or its run folder."
        ) from error


def model_in(
    checkpoint: Mapping[str, Any], state: Mapping[str, Tensor], name: str, base: str | Path | None
) -> StoredModel:
    """Read the model in a Lightning checkpoint, whose `state_dict` is `state`."""
    entry = checkpoint["isdg"]
    return StoredModel(
        name=name,
        settings=model_settings(checkpoint["hyper_parameters"]),
        files=dict(entry["backbone"]),
        own_weights={network_name(key): tensor for key, tensor in state.items()},
        bases=tuple(Base.find(record, base) for record in entry.get("bases", ())),
        no_answer_threshold=no_answer_threshold(entry["no_answer_threshold"]),
        data=DataDefaults.read(entry.get("data")),
        scores=dict(entry["scores"]),
        training=dict(entry.get("training", {})),
        data_position=checkpoint.get("QADataModule"),
    )


def network_name(key: str) -> str:
    """What a stored model calls the tensor with this key in a checkpoint's `state_dict`."""
    return plain_name(key.removeprefix("network."))
