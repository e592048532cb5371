"""Read any model by its name: a Hugging Face model or adapter, an export, a checkpoint or a run."""

import logging
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from isdg.config import with_defaults
from isdg.core.errors import IsdgError
from isdg.evaluation.runs import Run
from isdg.features.annotators import vector_files
from isdg.models.bases import Base
from isdg.models.checkpoints import read_checkpoint
from isdg.models.exports import read_export
from isdg.models.finding import ADAPTER_CONFIG, EXPORT_SETTINGS, find_model
from isdg.models.hugging_face import Published, may_have_head
from isdg.models.stored import StoredModel, stored_files

log = logging.getLogger(__name__)

_NULL_WINS = 0.5
"""The no-answer score at which the null position and the best span tie."""


def read_model(
    name: str | Path,
    found: Path | None = None,
    *,
    base: str | Path | None = None,
    needs_head: bool = True,
) -> StoredModel:
    """The one way in which every command and function reads a model.

    found:      what `find_model(name)` gave, if it was asked already
    base:       a folder that the model's base may have moved to
    needs_head: refuse an encoder that cannot answer yet
    """
    path = found or find_model(name)
    if path.is_file():
        return _with_vectors_of_its_run(read_checkpoint(path, base), path)
    if (path / EXPORT_SETTINGS).exists():
        return read_export(name, path, base)
    return _read_published(str(name), path, needs_head)


def _read_published(name: str, folder: Path, needs_head: bool) -> StoredModel:
    settings = with_defaults({"backbone": name, "syntax": "none"})
    published = None
    if (folder / ADAPTER_CONFIG).exists():
        published = Published.read_adapter(name, folder)
        backbone, files = published.backbone, stored_files(published.backbone, ())
        model = StoredModel(
            name=name, settings=settings, files=files, own_weights=published.weights
        )
    else:
        base = Base.at(name, folder)
        backbone, model = base.backbone, StoredModel(name=name, settings=settings, bases=(base,))
        if may_have_head(backbone):
            published = Published.read(backbone, folder)

    named = "ForQuestionAnswering" in str(backbone.config.architectures)
    if not (published and published.has_head) and not (named and backbone.is_t5):
        fault = f"the span head of {name} has no weights" if named else f"{name} has no span head"
    elif published and backbone.tokenizer.pad_token and published.answers_as_span_model():
        return replace(
            model,
            settings=settings | {"inputs": asdict(published.inputs)},
            no_answer_threshold=_NULL_WINS if published.abstains() else None,
        )
    else:
        fault = (
            f"isdg reads a span head that scores each of an encoder's states, and {name} "
            f"({backbone.config.model_type}) answers in another way"
        )
    if needs_head:
        raise IsdgError(
            f"{fault}. Train a head with `isdg fit --model.backbone {name}`, or choose another "
            "model."
        )
    if named:
        log.warning("warning: %s. A new head is trained.", fault)
    return replace(model, has_head=False)


def _with_vectors_of_its_run(model: StoredModel, checkpoint: Path) -> StoredModel:
    if model.settings["reader"] == "documentqa":
        with suppress(IsdgError, LookupError):  # a checkpoint may have left its run's folder
            data = Run.holding(checkpoint).read_config()["data"]
            vectors = vector_files(data["vectors"])
            return replace(model, vectors=vectors, vocabulary=data.get("vocabulary"))
    return model
