"""A model without added layers is a Hugging Face question-answering model, and the other way."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from isdg.config import NO_LAYERS, InputConfig
from isdg.core.errors import IsdgError
from isdg.models.architectures import Architecture, TransformerArchitecture
from isdg.models.finding import TOKENIZER_FILES
from isdg.nn.backbone import Backbone, with_weights
from isdg.nn.backbone_files import inert
from isdg.nn.batch import Batch
from isdg.nn.model import SpanModel

_HEAD = "qa_outputs"
_UNANSWERABLE = {
    "Who built the bridge?": "It rained all day.",
    "When was she born?": "Otters eat crabs and mussels.",
    "How many goals did he score?": "The soup is cold.",
}


def read(name: str, folder: Path) -> tuple[TransformerArchitecture, SpanModel, bool]:
    """The last result says whether it was trained to abstain. name: what the user calls it"""
    backbone = _backbone(name, folder)
    train = f"Train one on it with `isdg fit --model.backbone {name}`, or choose another model."
    if "ForQuestionAnswering" not in str(backbone.config.architectures):
        raise IsdgError(f"{name} has no span head, so it cannot answer questions. {train}")
    unlike = IsdgError(
        f"isdg reads a span head that is one linear layer on an encoder, and {name} "
        f"({backbone.config.model_type}) answers in another way. {train}"
    )
    if not backbone.answers_questions or backbone.tokenizer.pad_token is None:
        raise unlike
    model, missing = backbone.published(folder)
    if missing:
        raise IsdgError(f"the span head of {name} has no weights, so it cannot answer. {train}")
    if not isinstance(head := getattr(model, _HEAD, None), nn.Linear):
        raise unlike
    network = SpanModel(model.base_model, NO_LAYERS, head)
    if not _same_logits(backbone, network, model):
        raise unlike
    # As in Transformers' examples, windows of 384 overlap by about 128 subtokens of context.
    window = min(InputConfig.window, backbone.positions, backbone.tokenizer.model_max_length)
    inputs = InputConfig(
        window=window,
        step=window * 5 // 8,
        question_length=min(InputConfig.question_length, window // 4),
    )
    architecture = TransformerArchitecture(backbone, inputs, NO_LAYERS)
    return architecture, network, _abstains(backbone, model, window)


def converted(
    architecture: Architecture, network: nn.Module
) -> tuple[str, dict[str, Tensor]] | None:
    """The class of Transformers that computes just what this network does, if there is one, and
    the weights by their names there."""
    if not isinstance(architecture, TransformerArchitecture) or not isinstance(network, SpanModel):
        return None
    backbone, encoder = architecture.backbone, architecture.encoder
    kinds = transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING
    added = encoder.has_layers or encoder.early or encoder.entities or encoder.fusion == "gated"
    if added or backbone.is_t5 or type(backbone.config) not in kinds:
        return None
    kind: Any = kinds[type(backbone.config)]
    weights = {
        **network.backbone.state_dict(prefix=f"{kind.base_model_prefix}."),
        **network.head.state_dict(prefix=f"{_HEAD}."),
    }
    try:
        model = with_weights(kind, backbone.config, weights)
    except RuntimeError:
        return None
    return (kind.__name__, weights) if _same_logits(backbone, network, model) else None


def under_own_names(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undoes the names of `converted`. Others stay as they are."""
    if f"{_HEAD}.weight" not in weights:
        return dict(weights)
    parts = {name: name.split(".", 1) for name in weights}
    return {
        f"{'head' if first == _HEAD else 'backbone'}.{rest}": weights[name]
        for name, (first, rest) in parts.items()
    }


def _backbone(name: str, folder: Path) -> Backbone:
    """From a copy of its files without the keys that Transformers would obey."""
    with tempfile.TemporaryDirectory() as copy:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            if config.get("quantization_config"):
                raise IsdgError(f"{name} is quantised. Choose the model that it was made from.")
            if config.get("model_type") not in transformers.CONFIG_MAPPING:
                raise IsdgError(
                    f"Transformers does not know the architecture of {name}, and isdg never runs "
                    "a model's own code. Upgrade transformers, or choose another model."
                )
            for file in filter(
                Path.is_file, map(folder.joinpath, ("config.json", *TOKENIZER_FILES))
            ):
                if file.suffix == ".json":
                    text = inert(file.name, file.read_text("utf-8"))
                    Path(copy, file.name).write_text(text, "utf-8")
                else:
                    shutil.copyfile(file, Path(copy, file.name))
            return Backbone.find(name, folder=copy)
        except IsdgError:
            raise
        except Exception as error:  # Transformers and tokenizers raise all kinds
            raise IsdgError(
                f"the config or tokeniser of {name} is missing or damaged. Fetch the model again."
            ) from error


@torch.no_grad()
def _abstains(backbone: Backbone, model: nn.Module, window: int) -> bool:
    """No config tells SQuAD 2 from SQuAD 1, whose models know the null only from long contexts."""
    pairs = backbone.tokenizer(
        [*_UNANSWERABLE.items()],
        padding=True,
        padding_side="right",
        truncation=True,
        max_length=window,
        return_tensors="pt",
    )
    starts, ends = _logits(backbone, model, pairs).unbind(-1)
    outside = torch.tensor([[text != 1 for text in pair.sequence_ids] for pair in pairs.encodings])
    best_start = starts.masked_fill(outside, -torch.inf).cummax(1).values
    best = (best_start + ends.masked_fill(outside, -torch.inf)).amax(1)
    return int((starts[:, 0] + ends[:, 0] > best).sum()) > len(_UNANSWERABLE) / 2


@torch.no_grad()
def _same_logits(backbone: Backbone, network: SpanModel, model: nn.Module) -> bool:
    """Some classes do more than their weights show: Longformer's marks the question, for one."""
    pair = backbone.tokenizer("a", "b c", return_tensors="pt")
    ids = pair["input_ids"]
    zeros = torch.zeros_like(ids)
    batch = Batch(
        ids=ids,
        types=pair.get("token_type_ids", zeros),
        mask=zeros == 0,
        upos=zeros,
        sentences=zeros,
        answers=zeros,
        edges=None,
        outgoing=None,
        incoming=None,
    )
    try:
        return torch.allclose(network.eval()(batch), _logits(backbone, model, pair), atol=1e-4)
    except (ValueError, TypeError, AttributeError, RuntimeError):  # it wants an image, say
        return False


def _logits(backbone: Backbone, model: nn.Module, pairs: Mapping[str, Tensor]) -> Tensor:
    """pairs: (windows, tokens) each, from the tokeniser; returns: (windows, tokens, 2)"""
    typed = getattr(backbone.config, "type_vocab_size", 2) > 1
    inputs = {name: ids for name, ids in pairs.items() if typed or name != "token_type_ids"}
    output = model.eval()(**inputs, return_dict=True)
    return torch.stack([output.start_logits, output.end_logits], -1)
