"""An exported model: a folder that loads with no pickle and, if it is whole, with no network."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from isdg.core.errors import IsdgError
from isdg.core.files import atomic, check_format, json_text, write_json
from isdg.models import hugging_face
from isdg.models.bases import (
    EXPORT_WEIGHTS,
    PLAIN_WEIGHTS,
    Base,
    backbone_files,
    export_weights,
    weights_file,
)
from isdg.models.cards import model_card
from isdg.models.finding import EXPORT_SETTINGS
from isdg.models.networks import used_weights
from isdg.models.settings import DataDefaults, model_settings, no_answer_threshold, without_path
from isdg.models.stored import StoredModel, stored_files
from isdg.vectors import WordVectors

FORMAT = 4
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError)


def read_export(name: str | Path, folder: Path, base: str | Path | None = None) -> StoredModel:
    """A whole export is its own base, so that a fit on it need not store it again."""
    try:
        stored = dict(json.loads((folder / EXPORT_SETTINGS).read_bytes()))
        check_format(folder, stored.pop("format"), FORMAT)
        numbers = dict(stored.pop("vectors", {})).items()
        bases = tuple(Base.find(record, base) for record in stored.pop("bases", ()))
        safe_open(weights_file(folder), "pt")  # so that damage shows here
        return StoredModel(
            name=str(name),
            files=backbone_files(folder),
            own_weights=export_weights(folder) if bases else {},
            bases=bases or (Base.at(name, folder),),
            no_answer_threshold=no_answer_threshold(stored.pop("no_answer_threshold")),
            data=DataDefaults.read(stored.pop("data", None)),
            training=dict(stored.pop("training", {})),
            vectors={lang: str(_vector_folder(folder, int(number))) for lang, number in numbers},
            settings=model_settings(stored),
        )
    except _DAMAGE as error:
        raise IsdgError(
            f"the model in {folder} is incomplete or damaged ({str(error).splitlines()[0]}). "
            "Copy or export it again."
        ) from error


def write_export(
    model: StoredModel,
    folder: Path,
    *,
    whole: bool = True,
    float16: bool = False,
    test_scores: Mapping[str, Any] | None = None,
    vectors: Mapping[str, WordVectors] | None = None,
) -> None:
    """Write the model without any local path, since an export is made to be handed on.

    whole:       if false, the weights that a base on the Hub gives are left out
    float16:     round the weights for storage; a loaded model still computes in float32
    test_scores: the `sets` of results.json, for the model card
    """
    bases = () if whole else tuple(base for base in model.bases if base.revision)
    weights, files = used_weights(model), stored_files(model.backbone, bases)
    settings = _settings(model, with_lora=bool(bases))
    file = EXPORT_WEIGHTS
    if bases:
        local = [base.weights() for base in model.bases if base not in bases]
        weights = {name: x for part in local for name, x in part.items() if name in weights}
        weights |= model.own_weights
    elif model.backbone and (plain := hugging_face.converted(model.backbone, weights)):
        file, (kind, weights) = PLAIN_WEIGHTS, plain
        config = json.loads(files["config.json"]) | {"architectures": [kind], "dtype": "float32"}
        files["config.json"] = json_text(config)
    weights = _each_once(weights)
    if float16:
        weights = {name: _halved(x) for name, x in weights.items()}
    scores = {"validation": model.scores, "test": test_scores or {}}
    files["README.md"] = model_card(settings, model.no_answer_threshold, scores, bases)
    with atomic(folder) as scratch:
        stored = {
            "format": FORMAT,
            **settings,
            "bases": [base.record for base in bases],
            "no_answer_threshold": model.no_answer_threshold,
            "training": model.training,
        }
        if vectors:
            stored["vectors"] = _write_vectors(scratch, vectors)
        write_json(scratch / EXPORT_SETTINGS, stored)
        for name, text in files.items():
            (scratch / name).write_text(text, encoding="utf-8")
        save_file(weights, scratch / file, {"format": "pt"})
        # safetensors writes for its owner alone
        (scratch / file).chmod((scratch / EXPORT_SETTINGS).stat().st_mode)


def _settings(model: StoredModel, *, with_lora: bool) -> dict[str, Any]:
    """The settings that decide the model's answers."""
    given = model.settings
    if given["reader"] == "documentqa":
        settings = {name: given[name] for name in ("reader", "syntax", "inputs", "documentqa")}
    else:
        names = ["reader", "backbone", "syntax", "inputs", "encoder"]
        names += ["lora"] * with_lora + ["custom_encoder"] * bool(given["custom_encoder"])
        settings = {name: given[name] for name in names}
        settings["backbone"] = without_path(given["backbone"])
    if given["loss"]["normalization"] == "shared":  # which decides how paragraphs are compared
        settings["loss"] = given["loss"]
    return settings | {"data": asdict(model.data.without_paths())}


def _each_once(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A backbone's tied weights keep only their first name, since Transformers ties them."""
    first = {tensor.data_ptr(): name for name, tensor in reversed([*weights.items()])}
    return {
        name: x.contiguous() if first[x.data_ptr()] == name else x.clone()
        for name, x in weights.items()
        if first[x.data_ptr()] == name or not name.startswith("backbone.")
    }


def _halved(weights: Tensor) -> Tensor:
    """A tensor with a value beyond float16's range stays as it is."""
    half = weights.half() if weights.is_floating_point() else weights
    return half if half.isfinite().all() else weights


def _write_vectors(folder: Path, vectors: Mapping[str, WordVectors]) -> dict[str, int]:
    """Languages that share their vectors share a folder. Returns each one's number."""
    tables = {table.identity: table for table in vectors.values()}
    for number, table in enumerate(tables.values()):
        table.save(_vector_folder(folder, number))
    return {lang: list(tables).index(table.identity) for lang, table in vectors.items()}


def _vector_folder(folder: Path, number: int) -> Path:
    return folder / "vectors" / str(number)
